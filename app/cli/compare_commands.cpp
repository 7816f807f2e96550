#include "app/cli/commands.h"

namespace calotype {

void add_compare_commands(Program&) {}

}  // namespace calotype
