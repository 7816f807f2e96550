#include "core/train/compute.h"

#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <malloc.h>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/launch/hardware.h"

namespace calotype {
namespace {

/// By default every large tensor is mapped afresh and faulted in page by page, at every step.
void keep_freed_memory() {
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 1 << 30);
}

std::optional<GpuFacts> choose_gpu(const Settings& settings, const TrainConfig& config,
                                   const RankPlace& place) {
  if (config.device == "cpu") return std::nullopt;
  const std::vector<GpuFacts> gpus = at::hasCUDA() ? gpu_facts() : std::vector<GpuFacts>();
  const std::string key = config.gpus.empty() ? "train.device" : "train.gpus";
  if (gpus.empty()) {
    if (config.device == "auto" && config.gpus.empty()) return std::nullopt;
    settings.refuse(
        key, cat("asks for a GPU, but ", libtorch_has_cuda() ? "none can be used" : "this build has no CUDA",
                 ". `calotype doctor` says more; train.device=cpu, or --device cpu, does without one"));
  }
  if (config.gpus.empty()) {
    if (gpus.size() == 1 && environment("SLURM_GPUS_PER_TASK"))
      return gpus[0];  // each task sees only its own
    if (place.local_size > std::ssize(gpus)) {
      settings.refuse(key, cat("gives each of ", place.local_size, " ranks a GPU, but this machine has ",
                               gpus.size(), ". Start fewer ranks, or set train.device=cpu"));
    }
    return gpus[place.local_rank];
  }
  if (const int64_t highest = std::ranges::max(config.gpus); highest >= std::ssize(gpus)) {
    settings.refuse(key, cat("names GPU ", highest, ", but they are numbered 0 to ", gpus.size() - 1,
                             ". Choose among those"));
  }
  if (place.size > 1 && place.local_size != std::ssize(config.gpus)) {
    settings.refuse(key, cat("names ", counted(std::ssize(config.gpus), "GPU"), " for ",
                             counted(place.local_size, "rank"), ". Name one for each, or none"));
  }
  return gpus[config.gpus[place.local_rank]];
}

}  // namespace

uint64_t Compute::memory_bytes() const {
  if (device.is_cpu()) return resident_bytes();
  c10::DeviceAllocator* allocator = c10::getDeviceAllocator(device.type());
  const int64_t peak = allocator->getDeviceStats(device.index()).allocated_bytes[0].peak;  // 0: of all pools
  allocator->resetPeakStats(device.index());
  return peak;
}

std::string cause_of(const std::exception& error) {
  const auto* from_libtorch = dynamic_cast<const c10::Error*>(&error);
  std::string cause = from_libtorch != nullptr ? from_libtorch->what_without_backtrace() : error.what();
  const bool lacks_memory = dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
                            dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
                            cause.find("can't allocate memory") != std::string::npos;
  if (!lacks_memory) return cause;
  return cat(
      "Out of memory. Lower data.batch_size and raise train.accumulate, or set train.recompute. Under a "
      "LoRA, set "
      "memory.frozen_weights=int8 or memory.stream_blocks; for large pictures, model.tile_size. `calotype "
      "check` proposes settings that fit. (",
      cause, ")");
}

Verdict verdict_of(const std::exception& error, const World& world) {
  const bool is_bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
  return world.blame_self(cause_of(error), is_bad_input ? kExitBadInput : kExitFailure, is_bad_input);
}

bool libtorch_has_cuda() {
  return at::detail::getCUDAHooks().isBuilt();
}

Compute start_compute(Settings& settings, std::shared_ptr<World> world) {
  const auto config = settings.section<TrainConfig>("train");
  const CpuFacts cpu = cpu_facts();
  const std::optional<GpuFacts> gpu = choose_gpu(settings, config, world->place());
  // Chosen by what the hardware has and not by a timing, so that the same machine always chooses the same.
  const bool has_bf16 = gpu ? gpu->has_bf16 : cpu.has_bf16;
  if (config.precision == "bf16" && gpu && !has_bf16) {
    settings.refuse("train.precision", cat("is bf16, which the ", gpu->name, " lacks. Use fp32 or auto"));
  }
  const bool use_bf16 = config.precision == "auto" ? has_bf16 : config.precision == "bf16";
  const int64_t threads =
      config.threads > 0 ? config.threads : std::max<int64_t>(1, cpu.cores / world->place().local_size);
  settings.resolve("train.device", gpu ? "cuda" : "cpu");
  settings.resolve("train.precision", use_bf16 ? "bf16" : "fp32");
  settings.resolve("train.threads", threads);

  keep_freed_memory();
  at::set_num_threads(static_cast<int>(threads));
  Compute compute{at::kCPU, use_bf16 ? at::kBFloat16 : at::kFloat, config.recompute, std::move(world)};
  if (gpu) {
    compute.device = at::Device(at::kCUDA, static_cast<c10::DeviceIndex>(gpu->index));
    at::globalContext().lazyInitDevice(at::kCUDA);
    at::accelerator::setDeviceIndex(compute.device.index());
  }
  return compute;
}

}  // namespace calotype
