#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/json.h"
#include "core/run/run_folder.h"

namespace calotype {

enum class RunState { Queued, Running, Paused, Finished, Stopped, Failed, Lost };

std::string state_name(RunState state);
/// Whether a process is working on the run, or holding it.
inline bool is_alive(RunState state) {
  return state == RunState::Running || state == RunState::Paused;
}

/// The right to write a run folder. The system drops it when its holder ends, however that happens.
class RunLock {
 public:
  /// Throws InputError if another process holds it.
  static RunLock acquire(const RunFolder& run);
  /// Takes over a lock whose descriptor this process inherited.
  static RunLock inherit(const RunFolder& run, int descriptor);
  /// Asks without taking it, so that watching never gets in a trainer's way.
  static bool is_held(const RunFolder& run);

  int descriptor() const { return file_.descriptor(); }

 private:
  explicit RunLock(File file) : file_(std::move(file)) {}

  File file_;
};

/// What the trainer last said of itself.
struct Heartbeat {
  RunState state = RunState::Running;
  std::string reason;  ///< why it is paused, stopped or failed; what it is doing before its first step
  std::string name;
  std::string device;
  std::string host;
  int64_t pid = 0;
  int64_t attempt = 0;
  int64_t step = 0;
  int64_t total_steps = 0;
  std::optional<double> loss;
  std::optional<double> seconds_per_step;
  double time = 0;

  std::optional<double> seconds_left() const;
};

/// Overwrites a file of fixed size in place, so that a run can still say "paused" on a full disk.
class HeartbeatFile {
 public:
  explicit HeartbeatFile(const RunFolder& run);

  /// Never throws: a missed beat must not end a run.
  void write(const Heartbeat& beat, bool sync = false);
  static std::optional<Heartbeat> read(const RunFolder& run);

 private:
  File file_;
};

}  // namespace calotype
