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
/// Each thread sums its own share of the parameters' gradients, so their rounding depends on the number of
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

  /// tokens [N, D], in sequences of `length`
  Chain(const Tensor& tokens, int64_t length, bool may_pair = has_idle_adders());

  Link tokens() const;
  /// The bias may be undefined.
  Link linear(Link x, const Tensor& weight, const Tensor& bias);
  /// `scale` and `shift` are [B, 1, width], or else [d] for each head of that width.
  Link norm(Link x, const Tensor& scale, const Tensor& shift, const NormOptions& options);
  /// x + gate branch, with gate [B, 1, width]
  Link residual(Link x, const Tensor& gate, Link branch);
  Link tanh_gelu(Link x);
  /// turns [N, d], as pairs of a cosine and a sine
  Link rotate(Link x, const Tensor& turns);
  Link attention(Link query, Link key, Link value, int64_t heads);

  /// The last layer's, [N, width]. Nothing if the kernels cannot take one of the tensors or widths.
  std::optional<Tensor> result() const;

 private:
  Link add(std::unique_ptr<const Stage> stage, const std::vector<Link>& inputs, const Tensors& operands,
           int64_t width);

  std::shared_ptr<ChainPlan> plan_;
  Tensors tensors_;  // the tokens, and then each stage's operands
  bool may_pair_;
  bool can_run_ = true;
};

}  // namespace calotype::fused
