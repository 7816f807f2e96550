#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace calotype {

/// Runs one of Slurm's commands and returns its output. Throws InputError with its complaint if it fails.
std::string run_slurm_command(const std::vector<std::string>& command);

/// What Slurm's controller says of a job.
struct SlurmJob {
  std::string id;
  std::string state;   ///< PENDING, RUNNING...; empty once Slurm has forgotten the job
  std::string reason;  ///< why it is pending
  int64_t restarts = 0;
  bool is_preempted = false;

  bool has_ended() const;
  /// "Slurm job 12 is pending: Resources."
  std::string text() const;

  /// Nothing if Slurm cannot be reached from here.
  static std::optional<SlurmJob> ask(const std::string& id);
  /// For those who poll: an answer about the same run is reused for a while, to spare the controller.
  static std::optional<SlurmJob> ask_now_and_then(const std::string& id, const std::string& run_id);
};

}  // namespace calotype
