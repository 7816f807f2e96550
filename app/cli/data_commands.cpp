#include "app/cli/commands.h"

namespace calotype {

void add_data_commands(Program&) {}

}  // namespace calotype
