#include "core/train/optimizer.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/nn/updates.h"
#include "core/train/adamw.h"
#include "core/train/came.h"

namespace calotype {

Optimizer::Optimizer(Module& module, OptimizerConfig config) : config_(std::move(config)) {
  for (const NamedParameter& named : module.parameters()) {
    if (named.parameter->is_buffer || named.parameter->is_frozen) continue;
    const bool is_spared = std::ranges::any_of(
        config_.no_decay, [&](const std::string& pattern) { return matches_pattern(named.name, pattern); });
    parameters_.push_back({named.name, named.parameter->value.requires_grad_(), !is_spared});
  }
}

Tensor Optimizer::gradient_norm() const {
  Tensors gradients;
  for (const Trained& parameter : parameters_) {
    if (parameter.weight.grad().defined()) gradients.push_back(parameter.weight.grad());
  }
  TORCH_CHECK(!gradients.empty(), "the loss reaches no trained parameter");
  return joint_norm(gradients);
}

void Optimizer::clear_gradients() {
  for (const Trained& parameter : parameters_) parameter.weight.mutable_grad().reset();
}

std::optional<double> Optimizer::clipping_divisor(double gradient_norm) const {
  const double excess = (gradient_norm + 1e-6) / config_.clip_norm;  // as PyTorch's clip_grad_norm_
  return config_.clip_norm > 0 && excess > 1 ? std::optional(excess) : std::nullopt;
}

std::unique_ptr<Optimizer> make_optimizer(const Shards& shards, const OptimizerConfig& config) {
  if (config.name == "came") return std::make_unique<Came>(shards, config);
  return std::make_unique<AdamW>(shards.pieces(), config);
}

}  // namespace calotype
