#pragma once

#include <ATen/DeviceAccelerator.h>

#include <future>

#include "core/parallel/world.h"
#include "tests/support/workspace.h"

namespace calotype::test {

/// Runs the ranks of a job as threads: each on a GPU of its own if there are enough, and else on the CPU.
inline void run_ranks(int64_t size,
                      const std::function<void(const std::shared_ptr<World>&, at::Device)>& work) {
  const Workspace workspace;
  const bool has_gpus = at::hasCUDA() && at::accelerator::deviceCount() >= size;
  std::vector<std::future<void>> ranks;
  ranks.reserve(size);
  for (int64_t rank = 0; rank < size; ++rank) {
    ranks.push_back(std::async(std::launch::async, [&, rank] {
      const at::Device device =
          has_gpus ? at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(rank)) : at::kCPU;
      if (has_gpus) at::accelerator::setDeviceIndex(device.index());
      const auto world = std::make_shared<World>(RankPlace{rank, size, rank, size, workspace / "meeting"},
                                                 600, [](const Verdict& verdict) {
                                                   if (verdict.exit_status == kExitDone) return;
                                                   std::cerr << verdict.cause << "\n";
                                                   std::_Exit(kExitFailure);
                                                 });
      try {
        work(world, device);
      } catch (const std::exception& error) {
        std::cerr << error.what() << "\n";
        std::_Exit(kExitFailure);  // the others may be stuck in a collective
      }
      world->wait_for_all();
      world->conclude({});
    }));
  }
  for (std::future<void>& rank : ranks) rank.get();
}

}  // namespace calotype::test
