#include <torch/version.h>
#include <unistd.h>

#include "app/worker/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/programs.h"
#include "core/base/text.h"
#include "core/base/version.h"
#include "core/config/loader.h"
#include "core/families/catalog.h"
#include "core/launch/hardware.h"
#include "core/remote/machine_report.h"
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
  Json gpus = Json::array();
  for (const GpuFacts& gpu : gpu_facts()) {
    std::string fault;
    if (!libtorch_has_cuda()) {
      fault = "this LibTorch has no CUDA. Run scripts/build with CALOTYPE_LIBTORCH=wheel.";
    } else if (!gpu.is_busy) {  // a trial would take memory from the job that is on it
      fault = try_device({at::kCUDA, static_cast<c10::DeviceIndex>(gpu.index)});
    }
    if (!fault.empty()) {
      problems.push_back(cat("GPU ", gpu.index, " (", gpu.name, ") cannot be used: ", fault));
      continue;
    }
    gpus.push_back({{"index", gpu.index},
                    {"name", gpu.name},
                    {"memory_bytes", gpu.memory_bytes},
                    {"used_bytes", gpu.used_bytes},
                    {"busy", gpu.is_busy},
                    {"bf16", gpu.has_bf16}});
  }
  const Json report = {
      {"version", kVersion},
      {"libtorch", {{"version", TORCH_VERSION}, {"cuda", libtorch_has_cuda()}}},
      {"cpu",
       {{"name", cpu.name},
        {"threads", cpu.cores},
        {"memory_bytes", cpu.memory_bytes},
        {"bf16", cpu.has_bf16}}},
      {"gpus", gpus},
      {"slurm", find_program("sbatch").has_value()},
      {"runs", {{"path", runs_home().string()}, {"free_bytes", free_disk_bytes(runs_home())}}},
      {"problems", problems}};
  request.has("json") ? print_json(report) : print_machine_report(report);
  return cpu_fault.empty() ? kExitDone : kExitFailure;
}

}  // namespace calotype
