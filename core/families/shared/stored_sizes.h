#pragma once

#include "core/formats/stored_tensor.h"

// For weights that come without a config, whose network's sizes must be read from their shapes.
namespace calotype {

/// 0 if there is no such tensor or axis.
int64_t axis_size(const StoredTensors& weights, const std::string& name, size_t axis = 0);
/// How many tensors there are of <before>0<after>, <before>1<after> and so on.
int64_t count_numbered(const StoredTensors& weights, const std::string& before, const std::string& after);

}  // namespace calotype
