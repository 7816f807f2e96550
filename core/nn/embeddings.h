#pragma once

#include "core/nn/module.h"

namespace calotype {

/// [cos(t w) | sin(t w)] with w_k = 10000^(-k / (width / 2)). t [B] -> [B, width], fp32
Tensor sinusoidal_features(const Tensor& t, int64_t width);

/// Rotary positions over several axes. Each axis turns its own share of the channel pairs (2j, 2j + 1).
class RotaryTable {
 public:
  /// coordinates [N, axes]. Axis a has channels[a] channels; its pair j turns by coordinate * theta^(-2j /
  /// channels[a]). The angles are worked out in `precision`, and the table is fp32.
  RotaryTable(const Tensor& coordinates, const std::vector<int64_t>& channels, double theta,
              at::Device device, at::ScalarType precision = at::kFloat);

  /// x [..., N, H, d] -> the same, turned in fp32 as (u, v) -> (u cos - v sin, v cos + u sin).
  Tensor rotate(const Tensor& x) const;
  /// [N, d / 2], complex: cos + i sin
  const Tensor& turns() const { return turns_; }
  /// The same as [N, d]
  const Tensor& real_turns() const { return real_turns_; }

 private:
  Tensor turns_;
  Tensor real_turns_;
};

}  // namespace calotype
