#pragma once

#include "core/nn/module.h"

namespace calotype {

/// One of an optimiser's running means for one parameter, in fp32 or in a byte for each value.
/// Bytes have a scale s for each 256 values. A signed value is s * (code / 127)^2, and a square s * (code /
/// 255)^4, so that the two reach about equally far below their block's largest.
class Moment {
 public:
  enum class Kind { Plain, SignedBytes, SquareBytes };

  /// Zeros.
  Moment(const Tensor& like, Kind kind);

  /// In fp32. A plain moment gives itself.
  Tensor get() const;
  /// `dither` in [0, 1) is added before rounding down. Varied from step to step, it lets small changes add
  /// up; at a half, set(get()) changes nothing.
  void set(const Tensor& values, double dither = 0.5);

  const Tensor& values() const { return values_; }
  const Tensor& scales() const { return scales_; }

 private:
  Kind kind_;
  Shape shape_;
  Tensor values_;  ///< if bytes, [blocks, 256]
  Tensor scales_;  ///< [blocks, 1]
};

}  // namespace calotype
