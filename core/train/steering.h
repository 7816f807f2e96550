#pragma once

#include <functional>
#include <stdexcept>

#include "core/data/sources/scan_options.h"
#include "core/run/control.h"
#include "core/run/reporter.h"

namespace calotype {

/// Thrown when the user asks to stop without saving.
struct Abandoned : std::runtime_error {
  Abandoned() : std::runtime_error("Stopped without saving.") {}
};

/// Thrown when the user stops long work before the first step.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("Stopped while preparing the data. What is done so far is kept.") {}
};

/// Obeys controls and signals between steps, and holds the run while its disk cannot be written.
class Steering {
 public:
  /// Each says whether it was done.
  struct Actions {
    std::function<bool()> save;
    std::function<bool()> preview;
    /// Takes an edit (preview_edit.h), and draws. Throws InputError to refuse it.
    std::function<void(const Json&)> edit_previews;
  };

  explicit Steering(Reporter& reporter) : reporter_(reporter) {}

  /// Serves what is pending, and waits while the run is paused. False once the run is to stop.
  bool should_go_on(const Actions& actions);
  /// For long work before the first step: serves pauses and stops, and leaves other requests for later.
  bool should_go_on() { return should_go_on({}); }

  /// Shows the progress of such work, and throws Interrupted to end it.
  ReportProgress watcher();

  /// Whether a signal or a request to stop stands.
  bool should_stop() const;
  /// How long insist() has waited in all.
  double seconds_held() const { return seconds_held_; }

  /// Repeats `write` until it throws no file error, with the run paused meanwhile. Unprompted, it tries again
  /// only when about `bytes` are free, so as not to fill the disk over and over.
  void insist(const std::string& what, uint64_t bytes, const std::function<void()>& write);

  /// Answers the requests to stop, once the run has.
  void confirm_stop();

 private:
  void serve(const ControlRequest& request, const Actions& actions);
  void serve_edit(const ControlRequest& request, const Actions& actions);
  void set_paused(bool paused);
  void wait_for_retry(uint64_t bytes);
  bool is_taken(const ControlRequest& request) const;

  Reporter& reporter_;
  bool paused_ = false;
  double seconds_held_ = 0;
  bool signal_announced_ = false;
  std::vector<ControlRequest> stops_;
  std::optional<ControlRequest> in_service_;
  std::vector<ControlRequest> awaiting_retry_;
};

}  // namespace calotype
