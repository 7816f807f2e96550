#include "core/train/moving_average.h"

#include <algorithm>

#include "core/nn/updates.h"

namespace calotype {

MovingAverage::MovingAverage(Module& module, EmaConfig config)
    : config_(config), parameters_(module.parameters()) {
  for (const auto& [name, parameter] : parameters_) averages_[name] = parameter->value.detach().clone();
}

void MovingAverage::update() {
  const auto done = static_cast<double>(++updates_);
  const double decay = config_.warmup ? std::min(config_.decay, (1 + done) / (10 + done)) : config_.decay;
  Tensors averages;
  Tensors weights;
  for (const auto& [name, parameter] : parameters_) {
    if (parameter->is_buffer) continue;
    averages.push_back(averages_[name]);
    weights.push_back(parameter->value);
  }
  move_towards(averages, weights, 1 - decay);
}

void MovingAverage::exchange() {
  for (const auto& [name, parameter] : parameters_) std::swap(parameter->value, averages_[name]);
}

}  // namespace calotype
