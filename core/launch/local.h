#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/family_spec.h"
#include "core/launch/worker_request.h"
#include "core/run/liveness.h"

// Starting a trainer on this machine. The launcher claims the run folder and hands its lock to the worker, so
// there is no moment at which a second trainer could slip in, or the run would look lost.
namespace calotype {

struct LaunchOptions {
  fs::path config;
  std::vector<std::string> overrides;
  std::optional<fs::path> run;  ///< a new folder in runs_home() if unset
  bool detach = false;
};

struct Launched {
  int exit_status = 0;  ///< of a worker that ended before it had started to train; else 0
  fs::path run;
};

/// In the foreground this process becomes the worker, and the call never returns. Detached, it returns once
/// the worker has accepted the config, or has ended. Throws InputError.
Launched launch_training(const LaunchOptions& options, const Catalog& catalog);

/// The worker's side of launch_training.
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
