#pragma once

#include "app/cli/command.h"

namespace calotype {

/// For a command whose MODELs may be mirrors, or checkpoints in them. Throws InputError if a checkpoint, or
/// a model that it needs for this command, is only on the host.
void check_models_are_here(const Command& command);

}  // namespace calotype
