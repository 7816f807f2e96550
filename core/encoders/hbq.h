#pragma once

#include "core/nn/module.h"

// Hierarchical binary quantisation (Han et al., arXiv 2604.13030). Each of M rounds asks whether a value lies
// above the middle of the interval that is left, starting from (-1, 1). That makes 2^M even levels.
namespace calotype {

/// Channels and digits are on axis 1 of tensors of any rank. Indices and digits are int64.
struct Hbq {
  enum class Digits {
    Index,  ///< one for each channel, of 2^M values
    Bit,    ///< M for each channel: those of the first round for all channels, then of the second...
  };

  int64_t rounds = 4;  ///< M
  Digits kind = Digits::Index;

  /// D
  int64_t digit_count(int64_t channels) const { return kind == Digits::Bit ? rounds * channels : channels; }
  /// K
  int64_t digit_values() const { return kind == Digits::Bit ? 2 : int64_t{1} << rounds; }

  /// Latents [n, d, ...] -> [n, D, ...]
  Tensor digits_of(const Tensor& latents) const;
  /// Digits [n, D, ...] -> c_M [n, d, ...], in fp32
  Tensor latents_of(const Tensor& digits) const;
  /// c_M, through which the gradient passes as if nothing had been rounded.
  Tensor straight_through(const Tensor& latents) const;
};

/// Bits of any shape -> uint8 [bytes], eight to a byte with the first on top.
Tensor pack_bits(const Tensor& bits);
Tensor unpack_bits(const Tensor& bytes, const Shape& shape);

}  // namespace calotype
