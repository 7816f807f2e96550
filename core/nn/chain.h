#pragma once

#include <memory>
#include <optional>

#include "core/nn/fused.h"

namespace calotype::fused {

struct ChainPlan;
class Stage;

/// Layers that look no further than their own short sequence, as one node of the autograd graph. A thread
/// takes a few sequences through all of them, so that what lies between the layers stays in its cache. In a
/// narrow network, memory and LibTorch's work for each operation would otherwise take as long as the
/// products.
///
/// The parameters' gradients are summed in shares, so their rounding depends on the number of
/// threads.
class Chain {
 public:
  /// Columns of the tokens or of a layer's result. Each is read whole, or else in all of its `part`s.
  struct Link {
    int64_t source = 0;
    int64_t first = 0;
    int64_t width = 0;

    Link part(int64_t index, int64_t count) const {
      return {source, first + index * width / count, width / count};
    }
  };

  /// Whether a chain is faster than its layers one by one, on this CPU.
  static bool repays(const Tensor& tokens, int64_t length);

  /// tokens [N, D], in B sequences of one length. `vectors` [B, W] has each sequence's shifts, scales and
  /// gates, in the order in which the layers take them.
  Chain(const Tensor& tokens, const Tensor& vectors, bool may_pair = has_idle_adders());

  Link tokens() const;
  /// The bias may be undefined.
  Link linear(Link x, const Tensor& weight, const Tensor& bias);
  /// It takes a shift, and then a scale.
  Link modulated_norm(Link x, const NormOptions& options);
  /// Of each head, whose width is that of `scale` and `shift`.
  Link head_norm(Link x, const Tensor& scale, const Tensor& shift, const NormOptions& options);
  /// x + gate branch. It takes a gate.
  Link residual(Link x, Link branch);
  Link tanh_gelu(Link x);
  /// turns [N or one length, d], as pairs of a cosine and a sine
  Link rotate(Link x, const Tensor& turns);
  Link attention(Link query, Link key, Link value, int64_t heads);

  /// The last layer's, [N, width]. Nothing if the kernels cannot take one of the tensors or widths.
  std::optional<Tensor> result() const;

 private:
  Link next_vector(int64_t width);
  Link shared(const Tensor& operand);
  Link add(std::unique_ptr<const Stage> stage, const std::vector<Link>& inputs,
           const std::vector<Link>& operands, int64_t width);

  std::shared_ptr<ChainPlan> plan_;
  Tensors tensors_;  // the tokens, the vectors, and then the operands that all sequences share
  int64_t vector_columns_taken_ = 0;
  bool may_pair_;
  bool can_run_ = true;
};

}  // namespace calotype::fused
