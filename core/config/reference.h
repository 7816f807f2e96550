#pragma once

#include <string>

#include "core/config/family_spec.h"

namespace calotype {

/// The Markdown page that lists every key, as docs/config-reference.md holds it.
std::string config_reference(const Catalog& catalog);

}  // namespace calotype
