#pragma once

#include <list>
#include <optional>
#include <string>

#include "tests/support/process.h"

namespace calotype::test {

/// Debian's Slurm on loopback, with its own munge key, ports and files. While it lives, SLURM_CONF names it.
/// Each node has 4 CPUs. A job in the partition `high` pre-empts those in `low` (the default), which Slurm
/// requeues, and those in `grace`, which it warns and would then cancel. Jobs in `closed` never start.
class SlurmCluster {
 public:
  /// Why a test cannot have one, if it cannot.
  static std::optional<std::string> obstacle();

  /// Makes `folder`, and returns once the nodes take jobs.
  explicit SlurmCluster(fs::path folder, int nodes = 1);
  SlurmCluster(const SlurmCluster&) = delete;
  SlurmCluster& operator=(const SlurmCluster&) = delete;
  /// Ends its jobs too.
  ~SlurmCluster();

  fs::path config_file() const { return folder_ / "slurm.conf"; }
  /// Submits a job that holds a whole node until it is cancelled, and returns its number.
  std::string occupy(const std::string& partition) const;
  /// Runs one of Slurm's commands against this cluster alone, and returns its output without the line break.
  std::string ask(std::vector<std::string> command) const;

 private:
  fs::path folder_;
  std::list<Process> daemons_;
};

}  // namespace calotype::test
