#pragma once

#include "app/cli/command.h"
#include "core/run/control.h"
#include "core/run/status.h"

// Each function adds one file's commands to the program.
namespace calotype {

void add_training_commands(Program& program);
void add_controls(Program& program);
void add_queue_commands(Program& program);
void add_model_commands(Program& program);
void add_checkpoint_commands(Program& program);
void add_compare_commands(Program& program);
void add_serve_commands(Program& program);
void add_curve_commands(Program& program);
void add_data_commands(Program& program);
void add_host_commands(Program& program);
/// Last, as it adds to the others.
void add_remote_commands(Program& program);

/// MODEL and --weights.
void add_model_arguments(Command& command);
/// Those, and the rest of what app/worker/model_request.cpp reads.
void add_sampler_arguments(Command& command);

/// "120/500"
std::string progress_text(const RunStatus& status);
/// Sends a control and waits for it. Returns false if no trainer lives; throws if it refuses.
bool apply_control(const RunFolder& run, Control control);
int control_command(const RunFolder& run, Control control);
int status_command(const RunFolder& run, bool json);
int inspect_command(const std::string& typed, bool list_tensors, bool json);

}  // namespace calotype
