#include "core/launch/hardware.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "core/base/files.h"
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

/// Calls a function of one of NVIDIA's libraries. Returns its status, 0 for success, or -1 if it is absent.
template <class... Arguments>
int call_in(void* library, const char* name, Arguments... arguments) {
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

template <class... Arguments>
bool call_driver(const char* name, Arguments... arguments) {
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_LAZY);
  return call_in(driver, name, arguments...) == 0;
}

void* nvml() {
  static void* const library = [] {
    void* opened = ::dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    return call_in(opened, "nvmlInit_v2") == 0 ? opened : nullptr;
  }();
  return library;
}

std::string bus_of(int64_t index) {
  int device = 0;
  std::array<char, 32> bus{};
  if (call_driver("cuInit", 0U) && call_driver("cuDeviceGet", &device, static_cast<int>(index)))
    call_driver("cuDeviceGetPCIBusId", bus.data(), static_cast<int>(bus.size() - 1), device);
  return bus.data();
}

/// Found by its place on the bus, since NVML's own numbers ignore CUDA_VISIBLE_DEVICES. Null if unknown.
void* nvml_device(int64_t index) {
  const std::string bus = bus_of(index);
  void* handle = nullptr;
  if (!bus.empty()) call_in(nvml(), "nvmlDeviceGetHandleByPciBusId_v2", bus.c_str(), &handle);
  return handle;
}

bool lists_processes(void* device, const char* function) {
  constexpr int kInsufficientSize = 7;  // NVML_ERROR_INSUFFICIENT_SIZE: more than the none we have room for
  unsigned room = 0;
  return call_in(nvml(), function, device, &room, static_cast<void*>(nullptr)) == kInsufficientSize;
}

void add_load(GpuFacts& gpu) {
  void* device = nvml_device(gpu.index);
  if (device == nullptr) return;
  std::array<uint64_t, 3> total_free_used{};
  call_in(nvml(), "nvmlDeviceGetMemoryInfo", device, total_free_used.data());
  gpu.used_bytes = total_free_used[2];
  // A container is not shown other containers' processes, and a desktop's programs compute a little too.
  const bool has_job = lists_processes(device, "nvmlDeviceGetComputeRunningProcesses_v3") &&
                       !lists_processes(device, "nvmlDeviceGetGraphicsRunningProcesses_v3");
  gpu.is_busy = has_job || gpu.used_bytes > gpu.memory_bytes / 4 || gpu_use(gpu.index).value_or(0) >= 0.5;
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
    gpus.push_back({index, name.data(), bytes, major >= kAmpere, 0, false, bus_of(index)});
    add_load(gpus.back());
  }
  return gpus;
}

int64_t count_gpus() {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(static_cast<int>(gpu_facts().size()));
  int status = 0;
  if (child > 0) TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return WEXITSTATUS(status);
}

std::optional<double> gpu_use(int64_t index) {
  void* device = nvml_device(index);
  std::array<unsigned, 2> compute_and_memory{};  // in percent
  if (device == nullptr ||
      call_in(nvml(), "nvmlDeviceGetUtilizationRates", device, compute_and_memory.data()) != 0) {
    return std::nullopt;
  }
  return compute_and_memory[0] / 100.0;
}

void use_bus_order_for_gpus() {
  ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", /*replace=*/0);
}

uint64_t resident_bytes() {
  static const File kStatistics("/proc/self/statm", O_RDONLY);  // opening it would cost each step 0.1 ms
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::istringstream(kStatistics.read_at(0, 128)) >> mapped_pages >> resident_pages;
  return resident_pages * ::sysconf(_SC_PAGESIZE);
}

}  // namespace calotype
