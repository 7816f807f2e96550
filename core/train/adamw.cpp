#include "core/train/adamw.h"

#include <algorithm>

#include "core/base/text.h"

namespace calotype {

AdamW::AdamW(Module& module, OptimizerConfig config) : config_(std::move(config)) {
  for (const NamedParameter& named : module.parameters()) {
    if (named.parameter->is_buffer) continue;
    const Tensor& weight = named.parameter->value.requires_grad_();
    const bool is_spared = std::ranges::any_of(
        config_.no_decay, [&](const std::string& pattern) { return matches_pattern(named.name, pattern); });
    slots_.push_back({named.name, weight, !is_spared, at::zeros_like(weight), at::zeros_like(weight),
                      weight.new_zeros({})});
  }
}

Tensor AdamW::gradient_norm() const {
  Tensors gradients;
  for (const Slot& slot : slots_) {
    if (slot.weight.grad().defined()) gradients.push_back(slot.weight.grad());
  }
  TORCH_CHECK(!gradients.empty(), "the loss reaches no trained parameter");
  return at::stack(at::_foreach_norm(gradients)).norm();
}

void AdamW::step(double rate, double gradient_norm) {
  const at::NoGradGuard no_gradients;
  // The kernel divides the gradients by this as it reads them. The 1e-6 is PyTorch's clip_grad_norm_'s.
  std::optional<Tensor> divisor;
  if (const double excess = (gradient_norm + 1e-6) / config_.clip_norm; config_.clip_norm > 0 && excess > 1) {
    divisor = slots_.front().updates.new_full({}, excess);
  }
  for (const bool decays : {true, false}) {
    Tensors weights;
    Tensors gradients;
    Tensors means;
    Tensors square_means;
    Tensors updates;
    for (const Slot& slot : slots_) {
      if (slot.decays != decays || !slot.weight.grad().defined()) continue;
      weights.push_back(slot.weight);
      gradients.push_back(slot.weight.grad());
      means.push_back(slot.mean);
      square_means.push_back(slot.square_mean);
      updates.push_back(slot.updates);
    }
    if (weights.empty()) continue;
    at::_foreach_add_(updates, 1);
    at::_fused_adamw_(weights, gradients, means, square_means, {}, updates, rate, config_.betas[0],
                      config_.betas[1], decays ? config_.weight_decay : 0, config_.epsilon, /*amsgrad=*/false,
                      /*maximize=*/false, divisor);
  }
}

void AdamW::clear_gradients() {
  for (const Slot& slot : slots_) slot.weight.mutable_grad().reset();
}

TensorMap AdamW::state() const {
  TensorMap state;
  for (const Slot& slot : slots_) {
    state[slot.name + ".exp_avg"] = slot.mean;
    state[slot.name + ".exp_avg_sq"] = slot.square_mean;
    state[slot.name + ".step"] = slot.updates;
  }
  return state;
}

}  // namespace calotype
