#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace calotype {

struct CpuFacts {
  std::string name;
  int64_t cores = 1;  ///< physical cores that this process may use
  uint64_t memory_bytes = 0;
  bool has_bf16 = false;  ///< in hardware; emulated, it is slower than fp32
};

struct GpuFacts {
  int64_t index = 0;
  std::string name;
  uint64_t memory_bytes = 0;
  bool has_bf16 = false;
  uint64_t used_bytes = 0;  ///< by all programs
  bool is_busy = false;     ///< some program computes on it; drawing a desktop does not count
  std::string bus;          ///< its place in the machine, which CUDA_VISIBLE_DEVICES does not renumber
};

CpuFacts cpu_facts();
/// NVIDIA GPUs, asked of the driver, in the order that nvidia-smi shows. None without a driver.
std::vector<GpuFacts> gpu_facts();
/// Leaves CUDA unstarted in this process, so that the children it forks can still use it.
int64_t count_gpus();
/// The share of the last moment in which the GPU was computing, if the driver says.
std::optional<double> gpu_use(int64_t index);
/// Makes CUDA number GPUs as nvidia-smi does. Call before any thread starts.
void use_bus_order_for_gpus();

uint64_t resident_bytes();

}  // namespace calotype
