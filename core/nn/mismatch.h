#pragma once

#include "core/nn/module.h"

namespace calotype {

/// Over the last axis: the mean squared error, and 1 - the cosine. [..., C] -> [2, ...]
Tensor error_and_direction(const Tensor& x, const Tensor& target, double smallest_norm);

}  // namespace calotype
