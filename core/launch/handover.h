#pragma once

#include <optional>
#include <string>

#include "core/config/settings.h"
#include "core/launch/worker_request.h"
#include "core/run/launch_record.h"
#include "core/run/liveness.h"

// The launcher claims the run folder and hands its lock to rank 0, so there is no moment at which a second
// trainer could slip in, or the run would look lost.
namespace calotype {

class RunClaim {
 public:
  /// Claims `folder`, or a new one in runs_home(), for a new launch. Throws InputError.
  static RunClaim make(const std::optional<fs::path>& folder, const Settings& settings);
  /// Throws InputError if make() would refuse the folder for what it holds.
  static void check_folder(const RunFolder& run);
  /// Of a run that was launched before, and waits.
  explicit RunClaim(const RunFolder& run);

  const RunFolder& run() const { return run_; }
  /// Tells a worker that is about to replace this process of the run. If no supervisor stays behind, the
  /// worker must also undo the launch should it refuse.
  void hand_over(WorkerRequest& request, bool is_supervised) const;

  /// Writes the heartbeat while no trainer does.
  void mark(RunState state, const std::string& reason) const;
  /// Adds to the events and the log as well, and tells the terminal.
  void record(RunState state, const std::string& reason) const;
  /// Whether `calotype stop` is waiting for an answer.
  bool is_asked_to_stop() const;
  void confirm_stop() const;
  /// After a refusal: leaves the folder as it was before the launch.
  void withdraw() const;

 private:
  RunFolder run_;
  RunLock lock_;
  std::optional<Heartbeat> earlier_beat_;
  std::optional<LaunchRecord> earlier_record_;
  std::string name_;
  bool made_run_ = false;
  bool made_folder_ = false;
};

/// The worker's side of RunClaim::hand_over.
class TrainingHandover {
 public:
  explicit TrainingHandover(const WorkerRequest& request);

  const RunFolder& run() const { return run_; }
  /// Lets a detaching launcher go, and leaves its terminal.
  void confirm_start();
  /// After a refusal: removes the run folder's files, if this launch made them.
  void discard_if_new() const;

 private:
  WorkerRequest request_;
  RunFolder run_;
  RunLock lock_;
};

}  // namespace calotype
