#pragma once

#include "core/nn/module.h"

namespace calotype {

/// What a model that continues a picture is shown: `first`, then frames of zeros (mid-grey), of which the
/// last gives way to `last` if there is one. [C, H, W] in [-1, 1] -> [C, frames, H, W]
Tensor opening_clip(const Tensor& first, int64_t frames, const Tensor& last = {});

}  // namespace calotype
