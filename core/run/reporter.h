#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "core/run/events.h"
#include "core/run/liveness.h"
#include "core/run/progress_bar.h"
#include "core/run/tensorboard_log.h"

namespace calotype {

enum class Level { Info, Warning, Error };

/// A trainer's voice: the events, the log, the heartbeat and the terminal. For one thread, holding the run's
/// lock. Until begin_attempt() only the heartbeat is touched, so a launch that is refused leaves the run as
/// it was.
class Reporter {
 public:
  explicit Reporter(RunFolder run);

  const RunFolder& run() const { return run_; }
  int64_t attempt() const { return beat_.attempt; }
  bool has_begun() const { return events_.has_value(); }

  /// `start` holds the keys of the start event.
  void begin_attempt(const std::string& name, const Json& start);
  /// For a supervisor, in place of begin_attempt(): adds to the last attempt, whose trainer has ended.
  void reopen_attempt();
  /// Puts back the heartbeat of the attempt before. Only before begin_attempt().
  void withdraw();

  /// From here on, flush() and set_state() also bring TensorBoard's files up to date. A failure is a warning.
  void write_tensorboard() { wants_tensorboard_ = true; }

  void event(const std::string& type, const Json& fields);
  void say(Level level, const std::string& text);
  /// A line for the terminal alone.
  void tell_terminal(const std::string& line) { bar_.print(line); }
  /// Tells what the trainer is busy with, when that is not training; empty when it is done.
  void set_activity(const std::string& activity);
  /// As set_activity, with a progress bar.
  void show_progress(const std::string& activity, int64_t done, int64_t total);
  void set_state(RunState state, const std::string& reason);
  void step_done(int64_t step, std::optional<double> loss);
  /// How long the last step took, with its previews and checkpoints: what the time left is judged by.
  void add_time(double seconds);

  /// Writes events that the disk refused before. Throws IoError if it still does.
  void flush();
  /// Makes the events so far survive a power cut.
  void sync();

 private:
  template <class Change>
  void update_beat(const Change& change, bool sync = false);
  void update_tensorboard();

  RunFolder run_;
  std::optional<Heartbeat> earlier_beat_;
  HeartbeatFile heartbeat_file_;
  std::optional<PatientAppender> events_;
  std::optional<PatientAppender> log_;
  std::vector<std::pair<Level, std::string>> early_messages_;
  bool wants_tensorboard_ = false;
  std::optional<TensorBoardLog> tensorboard_;
  ProgressBar bar_;
  int64_t timed_steps_ = 0;
  std::mutex beat_mutex_;
  Heartbeat beat_;
  std::jthread pulse_;
};

}  // namespace calotype
