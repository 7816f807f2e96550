#pragma once

#include "core/config/settings.h"
#include "core/nn/block_runner.h"
#include "core/parallel/world.h"

namespace calotype {

/// Where and how networks run.
struct Compute {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  bool recompute = false;
  std::shared_ptr<World> world = std::make_shared<World>();
  ActiveAdapters adapters;

  Pass pass() const { return {device, dtype, BlockRunner(recompute), adapters}; }
  /// The process's resident memory on a CPU. On a GPU, the most that tensors took since the last call.
  uint64_t memory_bytes() const;
};

/// An error's message without LibTorch's backtrace, and with a remedy if memory ran out.
std::string cause_of(const std::exception& error);

/// This rank's error as the end of its job.
Verdict verdict_of(const std::exception& error, const World& world);

bool libtorch_has_cuda();

/// Sets the process up for `train.device`, `gpus`, `precision` and `threads`, and replaces each `auto` in the
/// settings with what it came to. Throws InputError for a device that is not there.
Compute start_compute(Settings& settings, std::shared_ptr<World> world = std::make_shared<World>());

}  // namespace calotype
