#pragma once

#include <array>
#include <optional>

#include "core/nn/module.h"

// What is done to every parameter after a backward pass. On a CPU, dense fp32 tensors take one visit of the
// threads for a whole list; others take LibTorch's operations on lists.
namespace calotype {

/// Of all their values together. A scalar on their device.
Tensor joint_norm(const Tensors& tensors);

/// average += share (value - average)
void move_towards(const Tensors& averages, const Tensors& values, double share);

struct AdamTensors {
  Tensors weights;
  Tensors gradients;  ///< may be overwritten
  Tensors means;
  Tensors square_means;
  Tensors updates;  ///< scalars that count each weight's
};

struct AdamRates {
  double rate = 0;
  std::array<double, 2> betas{};
  double weight_decay = 0;
  double epsilon = 0;
  std::optional<double> gradient_divisor;
};

void adamw_update(const AdamTensors& tensors, const AdamRates& rates);

}  // namespace calotype
