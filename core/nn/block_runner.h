#pragma once

#include <functional>
#include <map>

#include "core/nn/active_adapters.h"
#include "core/nn/module.h"

namespace calotype {

/// One forward pass's way of running blocks. Every block of every network goes through it, so what LibTorch
/// has no hooks for (recomputation, gathering weights, feature taps) lives here and networks know nothing of
/// it.
class BlockRunner {
 public:
  /// May be called again during the backward pass: it must capture by value, and draw no random numbers.
  using Function = std::function<Tensors(const Tensors&)>;

  explicit BlockRunner(bool recompute = false) : recompute_(recompute) {}

  /// `inputs` must hold every tensor that carries a gradient into the block, other than its parameters.
  Tensors run(const Module& block, const Tensors& inputs, const Function& function);

  /// Asks for a block's outputs to be kept, to be read with tapped() after the pass.
  void tap(const Module& block) { taps_[&block]; }
  const Tensors& tapped(const Module& block) const { return taps_.at(&block); }

 private:
  bool recompute_;
  std::map<const Module*, Tensors> taps_;
};

/// Ranks that work on the same sequences, each on its own share of the tokens.
struct TokenSplit {
  int64_t index = 0;
  int64_t count = 1;
  /// [...] -> [count, ...]: every rank's tensor. Collective, as is its gradient.
  std::function<Tensor(const Tensor&)> gather;
};

/// How one forward pass is computed.
struct Pass {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;  ///< of activations
  BlockRunner blocks;
  ActiveAdapters adapters;
  TokenSplit split;
};

}  // namespace calotype
