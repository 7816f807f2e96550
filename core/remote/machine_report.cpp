#include "core/remote/machine_report.h"

#include <iostream>

#include "core/base/text.h"

namespace calotype {
namespace {

std::string precision_of(const Json& device) {
  return device.value("bf16", false) ? "bf16" : "fp32";
}

}  // namespace

std::string describe_gpu(const Json& gpu) {
  return cat(
      gpu.at("name").get<std::string>(), ", ", format_bytes(gpu.at("memory_bytes")), ", ", precision_of(gpu),
      gpu.value("busy", false) ? cat(", busy (", format_bytes(gpu.at("used_bytes")), " in use)") : ", free");
}

Table describe_machine(const Json& report) {
  const auto text = [](const Json& value) { return value.get<std::string>(); };
  const Json& libtorch = report.at("libtorch");
  const Json& cpu = report.at("cpu");
  Table table = {
      {"Calotype", text(report.at("version"))},
      {"LibTorch", text(libtorch.at("version")) + (libtorch.at("cuda") ? ", with CUDA" : ", for CPUs only")},
      {"CPU", cat(text(cpu.at("name")), ", ", counted(cpu.at("threads"), "core"), ", ", precision_of(cpu))},
      {"Memory", format_bytes(cpu.at("memory_bytes"))}};
  if (report.contains("machine")) table.insert(table.begin(), {"Machine", text(report["machine"])});
  for (const Json& gpu : report.at("gpus"))
    table.push_back({cat("GPU ", gpu.at("index")), describe_gpu(gpu)});
  if (report.at("gpus").empty()) table.push_back({"GPU", "none"});
  if (report.value("slurm", false)) table.push_back({"Slurm", "jobs can be submitted from here"});
  const Json& runs = report.at("runs");
  table.push_back({"Runs", cat(text(runs.at("path")), ", ", format_bytes(runs.at("free_bytes")), " free")});
  return table;
}

void print_machine_report(const Json& report) {
  print_table(describe_machine(report));
  for (const Json& problem : report.at("problems"))
    std::cout << "Problem: " << printable(problem.get<std::string>()) << "\n";
  if (report.at("problems").empty()) std::cout << "All is well.\n";
}

}  // namespace calotype
