#pragma once

#include <optional>
#include <vector>

#include "core/run/liveness.h"
#include "core/run/mirror_link.h"

namespace calotype {

/// A run as seen from outside: the last heartbeat, with its state corrected by the lock.
struct RunStatus : Heartbeat {
  fs::path path;
  std::string id;
  double created = 0;
  bool responsive = true;                  ///< false if the process lives but its heartbeat has stopped
  std::optional<int64_t> checkpoint_step;  ///< the newest
  std::string slurm_job;                   ///< if the run last went to Slurm
  std::optional<RemoteStatus> remote;      ///< only of a mirror

  Json to_json() const;
};

/// Reads only small files, however long the run, and asks Slurm about a run that waits there. Throws
/// InputError if run.json cannot be read.
RunStatus read_status(const RunFolder& run);

/// Every known run, newest first. One that cannot be read is listed as failed, with the reason.
std::vector<RunStatus> list_runs();

}  // namespace calotype
