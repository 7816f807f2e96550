#pragma once

#include "core/nn/module.h"

namespace calotype {

/// SiLU
Tensor swish(const Tensor& x);
/// GELU in its approximation by tanh.
Tensor tanh_gelu(const Tensor& x);

enum class GateHalf { First, Second };
/// SiLU of one half of the last axis, times the other. [..., 2 n] -> [..., n]
Tensor gated_halves(const Tensor& x, GateHalf gate);

/// x + gate branch, where the gate broadcasts.
Tensor add_gated(const Tensor& x, const Tensor& gate, const Tensor& branch);

}  // namespace calotype
