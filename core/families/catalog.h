#pragma once

#include "core/config/family_spec.h"

namespace calotype {

/// Every family that was built in. Free of LibTorch.
const Catalog& family_catalog();

/// The same, but where a config names a model on the hub and no family, it downloads the model to find out.
const Catalog& downloading_catalog();

}  // namespace calotype
