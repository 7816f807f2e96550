#pragma once

#include "core/nn/block_runner.h"
#include "core/parallel/group.h"

namespace calotype {

/// Sequence parallelism over a group. The gradient of what was gathered is summed over the ranks, and each
/// keeps its own share.
TokenSplit split_over(const Group& group);

}  // namespace calotype
