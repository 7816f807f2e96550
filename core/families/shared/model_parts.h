#pragma once

#include "core/train/model.h"

namespace calotype {

/// For a part that is trained: in fp32, on the device.
PartPolicy trained_on(const Compute& compute);

/// Raises the description's count of classes to model.classes, if that is `asked`, and returns it. Throws
/// InputError if it is fewer.
int64_t adopt_class_count(ModelDescription& description, std::optional<int64_t> asked,
                          const Settings& settings);

/// What `depth` blocks keep for the backward pass, in the unit of the other two. A block keeps `block`, or
/// with recomputation only its `input`.
int64_t kept_by_blocks(const Workload& batch, int64_t depth, int64_t input, int64_t block);

}  // namespace calotype
