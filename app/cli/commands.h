#pragma once

#include <string>
#include <vector>

#include "core/launch/local.h"
#include "core/run/control.h"

// The commands that need no tensors. Each returns the exit status, or throws.
namespace calotype {

int train_command(const LaunchOptions& options);
int resume_command(const RunFolder& run, const std::vector<std::string>& overrides, bool foreground);
/// pause, stop, save and preview.
int control_command(const RunFolder& run, Control control);
int status_command(const RunFolder& run, bool json);
int runs_command(bool json);
int inspect_command(const std::string& typed, bool list_tensors, bool json);

}  // namespace calotype
