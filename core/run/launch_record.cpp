#include "core/run/launch_record.h"

#include "core/base/json.h"

namespace calotype {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchRecord, via, names_gpus, job, nodes, partition, time, sbatch)

void LaunchRecord::write(const RunFolder& run) const {
  write_file_atomically(run.launch_file(), to_json_text(*this, 2) + "\n");
}

std::optional<LaunchRecord> LaunchRecord::read(const RunFolder& run) {
  try {
    if (!fs::exists(run.launch_file())) return std::nullopt;
    return read_json_file(run.launch_file()).get<LaunchRecord>();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace calotype
