#pragma once

#include "core/base/console.h"

// What `calotype doctor --json` says of a machine, in words: for doctor, `host test` and the studio.
namespace calotype {

/// Rows of a heading and a text.
Table describe_machine(const Json& report);
/// "NVIDIA H100, 85.5 GB, bf16, busy (61.2 GB in use)"
std::string describe_gpu(const Json& gpu);
void print_machine_report(const Json& report);

}  // namespace calotype
