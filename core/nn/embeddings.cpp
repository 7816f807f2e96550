#include "core/nn/embeddings.h"

#include <cmath>

#include "core/nn/fused.h"

namespace calotype {

Tensor sinusoidal_features(const Tensor& t, int64_t width) {
  const int64_t half = width / 2;
  const Tensor frequencies =
      at::exp(at::arange(half, t.options().dtype(at::kFloat)) * -std::log(10000.0) / half);
  const Tensor angles = at::outer(t.to(at::kFloat), frequencies);
  return at::cat({angles.cos(), angles.sin()}, 1);
}

RotaryTable::RotaryTable(const Tensor& coordinates, const std::vector<int64_t>& channels, double theta,
                         at::Device device, at::ScalarType precision) {
  Tensors angles(channels.size());
  for (int64_t axis = 0; axis < std::ssize(channels); ++axis) {
    const Tensor frequencies =
        at::pow(theta, at::arange(0, channels[axis], 2, precision) / channels[axis]).reciprocal();
    angles[axis] = at::outer(coordinates.select(1, axis).to(precision), frequencies);
  }
  const Tensor all = at::cat(angles, 1).to(device);
  turns_ = at::complex(all.cos().to(at::kFloat), all.sin().to(at::kFloat));
  real_turns_ = at::view_as_real(turns_).flatten(1);
}

Tensor RotaryTable::rotate(const Tensor& x) const {
  if (const auto y = fused::rotate(x, real_turns())) return *y;
  const Tensor pairs = at::view_as_complex(x.to(at::kFloat).unflatten(-1, {-1, 2}));  // [N, H, d / 2]
  return at::view_as_real(pairs * turns_.unsqueeze(1)).flatten(-2).to(x.scalar_type());
}

}  // namespace calotype
