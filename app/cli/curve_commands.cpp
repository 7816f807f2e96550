#include "app/cli/commands.h"

namespace calotype {

void add_curve_commands(Program&) {}

}  // namespace calotype
