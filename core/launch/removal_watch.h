#pragma once

#include "core/run/run_folder.h"

// Once its folder is removed, nothing could see or stop a job, and it would write into any new run of that
// name.
namespace calotype {

/// From now on, this process says so and exits with status 1 if the run's files are removed.
void exit_if_run_is_removed(const RunFolder& run);
/// For a process that is about to remove them itself.
void expect_removal();

}  // namespace calotype
