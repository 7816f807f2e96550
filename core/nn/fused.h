#pragma once

#include <optional>

#include "core/nn/module.h"

// Fast paths on the kernels of core/kernels, with their backward passes. Each gives nothing for tensors that
// it cannot take, and its caller then goes on with the plain twin: on a GPU, in fp64, or under forward-mode
// differentiation.
namespace calotype::fused {

/// As LibTorch takes an operand that may be left out.
inline std::optional<Tensor> if_defined(const Tensor& tensor) {
  return tensor.defined() ? std::optional(tensor) : std::nullopt;
}

/// Whether the kernels' matrix products outrun LibTorch's on this CPU. Its own are MKL's, which are tuned for
/// Intel's, and the kernels have no use for AVX-512.
bool has_faster_products();

/// Whether it adds at full rate while it multiplies, so that Winograd's pairs pay.
bool has_idle_adders();

/// strength up down, with down [r, inputs] and up [outputs, r]
struct LowRank {
  Tensor down;
  Tensor up;
  double strength = 0;
};
/// x (weight + update)^T + bias, in fp32. The bias and the update may be undefined.
std::optional<Tensor> linear(const Tensor& x, const Tensor& weight, const Tensor& bias,
                             const LowRank& update = {});

struct NormOptions {
  bool is_centred = false;
  double epsilon = 0;
  double offset = 0;  ///< added to the scale
};

/// Over the last axis. `shift` may be undefined.
std::optional<Tensor> norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                           const NormOptions& options);
/// x + gate branch
std::optional<Tensor> residual(const Tensor& x, const Tensor& gate, const Tensor& branch);

enum class Curve { Silu, TanhGelu, SiluOfFirstHalf, SiluOfSecondHalf };
/// The last two multiply it by the other half of the last axis.
std::optional<Tensor> activation(const Tensor& x, Curve curve);

/// x [..., N, H, d]; turns [N, d], as pairs of a cosine and a sine.
std::optional<Tensor> rotate(const Tensor& x, const Tensor& turns);
/// x [B, h, w, C], weight [C, 1, 3, 3], bias [C]
std::optional<Tensor> depthwise(const Tensor& x, const Tensor& weight, const Tensor& bias);

/// As in attention.h. The results are dense as [B, L, H, d], which is how the next layer wants them.
std::optional<Tensor> softmax_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                        const Tensor& bias);
/// All [B, H, N, d].
std::optional<Tensor> linear_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                       double epsilon);

}  // namespace calotype::fused
