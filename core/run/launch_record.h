#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/run/run_folder.h"

namespace calotype {

/// launch.json: how a run last went to the queue or to Slurm, so that it can be found there and sent again.
struct LaunchRecord {
  std::string via;          ///< "queue" or "slurm"
  bool names_gpus = false;  ///< otherwise the queue chose those of config.yaml
  std::string job;          ///< Slurm's number
  int64_t nodes = 1;
  std::string partition;
  std::string time;
  std::vector<std::string> sbatch;

  void write(const RunFolder& run) const;
  /// Nothing if it is missing or damaged.
  static std::optional<LaunchRecord> read(const RunFolder& run);
};

}  // namespace calotype
