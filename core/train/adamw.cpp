#include "core/train/adamw.h"

#include <cmath>
#include <numbers>

namespace calotype {

namespace {

constexpr int64_t kFewestPackedValues = 4096;  // norms and biases are small, and sensitive

}  // namespace

AdamW::AdamW(Module& module, OptimizerConfig settings) : Optimizer(module, std::move(settings)) {
  for (const Trained& parameter : parameters()) {
    const Tensor& weight = parameter.weight;
    const bool is_plain = config().moments == "fp32" || weight.numel() < kFewestPackedValues;
    slots_.push_back(
        {parameter,
         std::make_shared<Moment>(weight, is_plain ? Moment::Kind::Plain : Moment::Kind::SignedBytes),
         std::make_shared<Moment>(weight, is_plain ? Moment::Kind::Plain : Moment::Kind::SquareBytes),
         weight.new_zeros({})});
  }
}

void AdamW::step(double rate, double gradient_norm, int64_t number) {
  const at::NoGradGuard no_gradients;
  const double dither = std::fmod(0.5 + static_cast<double>(number) * std::numbers::phi, 1);
  for (const bool decays : {true, false}) {
    const AdamRates rates = {rate,
                             {config().betas[0], config().betas[1]},
                             decays ? config().weight_decay : 0,
                             config().epsilon,
                             clipping_divisor(gradient_norm)};
    std::vector<const Slot*> due;
    for (const Slot& slot : slots_) {
      if (slot.decays == decays && slot.weight.grad().defined()) due.push_back(&slot);
    }
    // 8-bit moments are widened for the kernel, a parameter at a time.
    const size_t at_once = config().moments == "fp32" ? due.size() : 1;
    for (size_t first = 0; first < due.size(); first += at_once)
      update(std::span(due).subspan(first, at_once), rates, dither);
  }
}

void AdamW::update(std::span<const Slot* const> slots, const AdamRates& rates, double dither) {
  AdamTensors tensors;
  for (const Slot* slot : slots) {
    tensors.weights.push_back(slot->weight);
    tensors.gradients.push_back(slot->weight.grad());
    tensors.means.push_back(slot->mean->get());
    tensors.square_means.push_back(slot->square_mean->get());
    tensors.updates.push_back(slot->updates);
  }
  adamw_update(tensors, rates);
  for (size_t at = 0; at < slots.size(); ++at) {
    slots[at]->mean->set(tensors.means[at], dither);
    slots[at]->square_mean->set(tensors.square_means[at], dither);
  }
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
