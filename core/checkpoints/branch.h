#pragma once

#include "core/run/run_folder.h"

namespace calotype {

/// Makes a stopped run beside `run` that has its settings, one of its checkpoints, and its history up to
/// that. Resuming it goes on exactly from there, and `run` stays as it is. Throws InputError.
RunFolder branch_run(const RunFolder& run, int64_t step);

}  // namespace calotype
