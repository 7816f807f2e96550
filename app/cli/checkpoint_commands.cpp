#include "app/cli/commands.h"

namespace calotype {

void add_checkpoint_commands(Program&) {}

}  // namespace calotype
