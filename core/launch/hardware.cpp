#include "core/launch/hardware.h"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <set>

#include "core/base/text.h"

namespace calotype {
namespace {

std::string cpuinfo_value(const std::string& key) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const size_t colon = line.find(':');
    if (trim(std::string_view(line).substr(0, colon)) == key)
      return std::string(trim(line.substr(colon + 1)));
  }
  return "";
}

int64_t usable_cores() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return std::max<int64_t>(1, ::sysconf(_SC_NPROCESSORS_ONLN));
  std::set<std::string> cores;  // each named by its hardware threads
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &allowed)) continue;
    std::string siblings = std::to_string(cpu);
    std::ifstream(cat("/sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list")) >> siblings;
    cores.insert(siblings);
  }
  // A container may see every core of its host, but have time on only a few.
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  return quota > 0 && period > 0 ? std::min(std::ssize(cores), (quota + period - 1) / period)
                                 : std::ssize(cores);
}

/// Calls a function of the CUDA driver; true if it exists and succeeds.
template <class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_LAZY);
  void* function = driver != nullptr ? ::dlsym(driver, name) : nullptr;
  return function != nullptr && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

CpuFacts cpu_facts() {
  const std::vector<std::string> flags = split(cpuinfo_value("flags"), ' ');
  return {.name = cpuinfo_value("model name"),
          .cores = usable_cores(),
          .memory_bytes = static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE)),
          .has_bf16 = std::ranges::count(flags, "avx512_bf16") > 0};
}

std::vector<GpuFacts> gpu_facts() {
  constexpr int kComputeCapabilityMajor = 75;  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
  constexpr int kAmpere = 8;
  std::vector<GpuFacts> gpus;
  int count = 0;
  if (!call_driver("cuInit", 0U) || !call_driver("cuDeviceGetCount", &count)) return gpus;
  for (int index = 0; index < count; ++index) {
    int device = 0;
    int major = 0;
    size_t bytes = 0;
    std::array<char, 256> name{};
    call_driver("cuDeviceGet", &device, index);
    call_driver("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
    call_driver("cuDeviceTotalMem_v2", &bytes, device);
    call_driver("cuDeviceGetAttribute", &major, kComputeCapabilityMajor, device);
    gpus.push_back({index, name.data(), bytes, major >= kAmpere});
  }
  return gpus;
}

void use_bus_order_for_gpus() {
  ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", /*replace=*/0);
}

uint64_t resident_bytes() {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * ::sysconf(_SC_PAGESIZE);
}

}  // namespace calotype
