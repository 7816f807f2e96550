#pragma once

#include <cstdint>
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
};

CpuFacts cpu_facts();
/// NVIDIA GPUs, asked of the driver, in the order that nvidia-smi shows. None without a driver.
std::vector<GpuFacts> gpu_facts();
/// Makes CUDA number GPUs as nvidia-smi does. Call before any thread starts.
void use_bus_order_for_gpus();

uint64_t resident_bytes();

}  // namespace calotype
