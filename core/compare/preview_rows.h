#pragma once

#include "core/compare/contender.h"
#include "core/compare/grid.h"

namespace calotype {

struct PreviewRows {
  std::vector<GridRow> rows;  ///< each prompt, class or original once
  int64_t seed = 0;
};

/// What the previews of the first run among these show. Without any: the prompts or classes of a checkpoint's
/// config, or else the first few classes of a model that has some.
PreviewRows rows_of_previews(const std::vector<Contender>& contenders, const Catalog& catalog);

}  // namespace calotype
