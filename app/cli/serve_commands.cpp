#include "app/cli/commands.h"

namespace calotype {

void add_serve_commands(Program&) {}

}  // namespace calotype
