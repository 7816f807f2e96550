#include "core/train/adamw.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/text.h"

namespace calotype {

namespace {

constexpr int64_t kFewestPackedValues = 4096;  // norms and biases are small, and sensitive

}  // namespace

AdamW::AdamW(Module& module, OptimizerConfig config) : config_(std::move(config)) {
  for (const NamedParameter& named : module.parameters()) {
    if (named.parameter->is_buffer || named.parameter->is_frozen) continue;
    const Tensor& weight = named.parameter->value.requires_grad_();
    const bool is_spared = std::ranges::any_of(
        config_.no_decay, [&](const std::string& pattern) { return matches_pattern(named.name, pattern); });
    const bool is_plain = config_.moments == "fp32" || weight.numel() < kFewestPackedValues;
    slots_.push_back(
        {named.name, weight, !is_spared,
         std::make_shared<Moment>(weight, is_plain ? Moment::Kind::Plain : Moment::Kind::SignedBytes),
         std::make_shared<Moment>(weight, is_plain ? Moment::Kind::Plain : Moment::Kind::SquareBytes),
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

void AdamW::step(double rate, double gradient_norm, int64_t number) {
  const at::NoGradGuard no_gradients;
  // The kernel divides the gradients by this as it reads them. The 1e-6 is PyTorch's clip_grad_norm_'s.
  std::optional<Tensor> divisor;
  if (const double excess = (gradient_norm + 1e-6) / config_.clip_norm; config_.clip_norm > 0 && excess > 1) {
    divisor = slots_.front().updates.new_full({}, excess);
  }
  const double dither = std::fmod(0.5 + static_cast<double>(number) * std::numbers::phi, 1);
  for (const bool decays : {true, false}) {
    std::vector<const Slot*> due;
    for (const Slot& slot : slots_) {
      if (slot.decays == decays && slot.weight.grad().defined()) due.push_back(&slot);
    }
    // 8-bit moments are widened for the kernel, a parameter at a time.
    const size_t at_once = config_.moments == "fp32" ? due.size() : 1;
    for (size_t first = 0; first < due.size(); first += at_once)
      update(std::span(due).subspan(first, at_once), rate, divisor, dither);
  }
}

void AdamW::update(std::span<const Slot* const> slots, double rate, const std::optional<Tensor>& divisor,
                   double dither) {
  Tensors weights;
  Tensors gradients;
  Tensors means;
  Tensors square_means;
  Tensors updates;
  for (const Slot* slot : slots) {
    weights.push_back(slot->weight);
    gradients.push_back(slot->weight.grad());
    means.push_back(slot->mean->get());
    square_means.push_back(slot->square_mean->get());
    updates.push_back(slot->updates);
  }
  at::_foreach_add_(updates, 1);
  at::_fused_adamw_(weights, gradients, means, square_means, {}, updates, rate, config_.betas[0],
                    config_.betas[1], slots[0]->decays ? config_.weight_decay : 0, config_.epsilon,
                    /*amsgrad=*/false,
                    /*maximize=*/false, divisor);
  for (size_t at = 0; at < slots.size(); ++at) {
    slots[at]->mean->set(means[at], dither);
    slots[at]->square_mean->set(square_means[at], dither);
  }
}

void AdamW::clear_gradients() {
  for (const Slot& slot : slots_) slot.weight.mutable_grad().reset();
}

StateTensors AdamW::state() const {
  StateTensors state;
  for (const Slot& slot : slots_) {
    const auto stored = [&](const std::shared_ptr<Moment>& moment) {
      return StateTensor{slot.weight.sizes().vec(), at::kFloat, [moment] { return moment->get(); },
                         [moment](const Tensor& values) { moment->set(values); }};
    };
    state.insert({{slot.name + ".exp_avg", stored(slot.mean)},
                  {slot.name + ".exp_avg_sq", stored(slot.square_mean)},
                  {slot.name + ".step", StateTensor::of(slot.updates)}});
  }
  return state;
}

Tensors AdamW::resident() const {
  Tensors tensors;
  for (const Slot& slot : slots_) {
    tensors.insert(tensors.end(), {slot.mean->values(), slot.mean->scales(), slot.square_mean->values(),
                                   slot.square_mean->scales(), slot.updates});
  }
  return tensors;
}

}  // namespace calotype
