#pragma once

#include "app/cli/command.h"
#include "core/launch/launch_plan.h"

// The flags that say where a job runs, which train, resume and sweep share.
namespace calotype {

inline constexpr int64_t kMostNodes = 4096;

void add_rank_flags(Command& command);
void add_node_flags(Command& command);
void add_slurm_flags(Command& command);

/// From those flags, --set, --queue and --here. Throws InputError.
LaunchOptions launch_options_of(const Command& command);

}  // namespace calotype
