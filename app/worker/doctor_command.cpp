#include <torch/version.h>
#include <unistd.h>

#include <iostream>

#include "app/worker/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/config/loader.h"
#include "core/families/catalog.h"
#include "core/launch/hardware.h"
#include "core/run/run_folder.h"
#include "core/train/compute.h"

namespace calotype {
namespace {

/// Why the device cannot compute; empty if it can.
std::string try_device(at::Device device) {
  try {
    const Tensor ones = at::ones({8, 8}, device);
    return at::mm(ones, ones).sum().item<double>() == 8 * 8 * 8 ? "" : "a matrix product came out wrong";
  } catch (const std::exception& error) {
    return cause_of(error);
  }
}

bool can_create(fs::path path) {
  while (!fs::exists(path)) path = path.parent_path();
  return fs::is_directory(path) && ::access(path.c_str(), W_OK) == 0;
}

std::vector<std::string> problems_of_installation() {
  std::vector<std::string> problems;
  if (!can_create(runs_home())) {
    problems.push_back(runs_home().string() +
                       " cannot be written. Set XDG_DATA_HOME, or give `train` a folder with --run.");
  }
  try {
    throw_problems(missing_paths(load_config(recipes_folder() / "quickstart.yaml", {}, family_catalog())));
  } catch (const InputError&) {
    problems.emplace_back(
        "The quick start or its data is missing. Install the package dataset-fashion-mnist.");
  }
  return problems;
}

}  // namespace

int doctor_command(const WorkerRequest& request) {
  std::vector<std::string> problems = problems_of_installation();
  const CpuFacts cpu = cpu_facts();
  const std::string cpu_fault = try_device(at::kCPU);
  if (!cpu_fault.empty()) problems.push_back("LibTorch does not work: " + cpu_fault);
  Table table = {
      {"Calotype", kVersion},
      {"LibTorch", cat(TORCH_VERSION, libtorch_has_cuda() ? ", with CUDA" : ", for CPUs only")},
      {"CPU", cat(cpu.name, ", ", counted(cpu.cores, "core"), ", ",
                  format_bytes(static_cast<double>(cpu.memory_bytes)), cpu.has_bf16 ? ", bf16" : ", fp32")}};
  Json gpus = Json::array();
  for (const GpuFacts& gpu : gpu_facts()) {
    const std::string fault =
        libtorch_has_cuda() ? try_device({at::kCUDA, static_cast<c10::DeviceIndex>(gpu.index)})
                            : "this LibTorch has no CUDA. Run scripts/build with CALOTYPE_LIBTORCH=wheel.";
    if (!fault.empty()) {
      problems.push_back(cat("GPU ", gpu.index, " (", gpu.name, ") cannot be used: ", fault));
      continue;
    }
    gpus.push_back({{"index", gpu.index},
                    {"name", gpu.name},
                    {"memory_bytes", gpu.memory_bytes},
                    {"bf16", gpu.has_bf16},
                    {"used_bytes", gpu.used_bytes},
                    {"busy", gpu.is_busy}});
    table.push_back(
        {cat("GPU ", gpu.index), cat(gpu.name, ", ", format_bytes(static_cast<double>(gpu.memory_bytes)),
                                     gpu.has_bf16 ? ", bf16" : ", fp32", gpu.is_busy ? ", busy" : "")});
  }
  if (gpus.empty()) table.push_back({"GPU", "none"});
  const uint64_t free_bytes = free_disk_bytes(runs_home());
  table.push_back(
      {"Runs", cat(runs_home().string(), ", ", format_bytes(static_cast<double>(free_bytes)), " free")});

  if (request.has("json")) {
    print_json({{"version", kVersion},
                {"libtorch", {{"version", TORCH_VERSION}, {"cuda", libtorch_has_cuda()}}},
                {"cpu",
                 {{"name", cpu.name},
                  {"threads", cpu.cores},
                  {"memory_bytes", cpu.memory_bytes},
                  {"bf16", cpu.has_bf16}}},
                {"gpus", gpus},
                {"runs", {{"path", runs_home().string()}, {"free_bytes", free_bytes}}},
                {"problems", problems}});
  } else {
    print_table(table);
    for (const std::string& problem : problems) std::cout << "Problem: " << problem << "\n";
    if (problems.empty()) std::cout << "All is well.\n";
  }
  return cpu_fault.empty() ? kExitDone : kExitFailure;
}

}  // namespace calotype
