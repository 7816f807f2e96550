#include "core/kernels/lanes.h"

namespace calotype::kernels {

[[gnu::flatten]] double sum_of_squares(const float* values, int64_t count) {
  std::array<Lanes, 4> sums{};
  int64_t at = 0;
  while (at + std::ssize(sums) * kLanes <= count) {
    for (Lanes& total : sums) {
      total += load(values + at) * load(values + at);
      at += kLanes;
    }
  }
  double total = sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; at < count; ++at) total += values[at] * values[at];
  return total;
}

void move_towards(float* __restrict averages, const float* __restrict values, float share, int64_t count) {
  // From the nearer end, so that a share of 1 gives the value itself.
  if (share < 0.5F) {
    for (int64_t at = 0; at < count; ++at) averages[at] += share * (values[at] - averages[at]);
  } else {
    for (int64_t at = 0; at < count; ++at)
      averages[at] = values[at] - (1 - share) * (values[at] - averages[at]);
  }
}

void Adam::apply(float* __restrict weights, const float* __restrict gradients, float* __restrict means,
                 float* __restrict square_means, int64_t count) const {
  const Adam adam = *this;
  for (int64_t at = 0; at < count; ++at) {
    const float g = adam.gradient_scale * gradients[at];
    means[at] = adam.mean_decay * means[at] + adam.mean_share * g;
    square_means[at] = adam.square_decay * square_means[at] + adam.square_share * g * g;
    weights[at] =
        adam.kept * weights[at] -
        adam.rate * means[at] / (adam.root_scale * __builtin_sqrtf(square_means[at]) + adam.epsilon);
  }
}

}  // namespace calotype::kernels
