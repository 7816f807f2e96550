#pragma once

#include "core/train/model_source.h"

namespace calotype {

/// Every family that was built in, with its tensor code.
const Families& all_families();

}  // namespace calotype
