#include "core/kernels/lanes.h"

namespace calotype::kernels {
namespace {

struct RowComparison {
  RowComparison(const Mismatch& kernel, const float* x, const float* target) {
    const auto terms = [](auto a, auto b) { return std::array{(a - b) * (a - b), a * b, a * a, b * b}; };
    LaneSquare sums{};
    int64_t at = 0;
    for (; at + kLanes <= kernel.width; at += kLanes) {
      const auto some = terms(load(x + at), load(target + at));
      for (size_t i = 0; i < some.size(); ++i) sums[i] += some[i];
    }
    Lanes totals = each_sum(sums);
    for (; at < kernel.width; ++at) {
      const auto some = terms(x[at], target[at]);
      totals += Lanes{some[0], some[1], some[2], some[3]};
    }
    const auto inverse = [&](float norm) {
      return 1 / (norm < kernel.smallest_norm ? kernel.smallest_norm : norm);
    };
    squared_error = totals[0] / static_cast<float>(kernel.width);
    length = __builtin_sqrtf(totals[2]);
    x_scale = inverse(length);
    target_scale = inverse(__builtin_sqrtf(totals[3]));
    cosine = totals[1] * x_scale * target_scale;
  }

  float squared_error = 0;
  float length = 0;  ///< of x
  float x_scale = 0;
  float target_scale = 0;
  float cosine = 0;
};

}  // namespace

[[gnu::flatten]] void Mismatch::forward(const Task& task, Rows x, Rows target, float* errors,
                                        float* directions) const {
  for (int64_t row = task.first; row < task.end; ++row) {
    const RowComparison compared(*this, floats(x[row]), floats(target[row]));
    errors[row] = compared.squared_error;
    directions[row] = 1 - compared.cosine;
  }
}

// As in LibTorch, a norm that was raised to the smallest keeps the gradient of the true one.
[[gnu::flatten]] void Mismatch::backward(const Task& task, Rows x, Rows target, const float* derrors,
                                         const float* ddirections, Rows dx) const {
  const int64_t count = width;
  for (int64_t row = task.first; row < task.end; ++row) {
    const float* a = floats(x[row]);
    const float* b = floats(target[row]);
    float* __restrict below = floats(dx[row]);
    const RowComparison compared(*this, a, b);
    const float of_error = 2 * derrors[row] / static_cast<float>(count);
    const float of_direction = ddirections[row] * compared.x_scale;
    const float of_x = compared.length > 0 ? of_direction * compared.cosine / compared.length : 0;
    const float of_target = of_direction * compared.target_scale;
    for (int64_t at = 0; at < count; ++at)
      below[at] = of_error * (a[at] - b[at]) + (of_x * a[at] - of_target * b[at]);
  }
}

}  // namespace calotype::kernels
