#pragma once

#include "app/cli/command.h"

// Each function adds one file's commands to the program.
namespace calotype {

void add_training_commands(Program& program);
void add_controls(Program& program);
void add_model_commands(Program& program);

int status_command(const RunFolder& run, bool json);
int inspect_command(const std::string& typed, bool list_tensors, bool json);

}  // namespace calotype
