#pragma once

#include "core/config/family_spec.h"

namespace calotype {

/// Every family that was built in. Free of LibTorch.
const Catalog& family_catalog();

}  // namespace calotype
