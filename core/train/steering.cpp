#include "core/train/steering.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/base/error.h"
#include "core/base/stopwatch.h"
#include "core/base/text.h"
#include "core/run/stop_signals.h"

namespace calotype {
namespace {

constexpr std::chrono::milliseconds kPollInterval(25);
constexpr double kRetrySeconds = 3;
constexpr double kWatchSeconds = 0.09;

void answer_all(std::vector<ControlRequest>& requests, bool applied) {
  for (const ControlRequest& request : std::exchange(requests, {})) request.answer(applied);
}

std::string hold_reason(const std::string& what, uint64_t bytes, const std::system_error& error) {
  const std::string cause = means_no_room(error.code()) ? cat("The disk is full: ", what, " needs about ",
                                                              format_bytes(static_cast<double>(bytes)))
                                                        : cat("The run folder refused ", what);
  return cat(
      cause, " (", error.what(),
      "). The run is held in memory, its checkpoints are intact, and it goes on by ",
      "itself once it can write. `calotype stop --force` gives up the steps since the last checkpoint.");
}

}  // namespace

bool Steering::is_taken(const ControlRequest& request) const {
  return std::ranges::count(stops_, request.file, &ControlRequest::file) > 0 ||
         (in_service_ && in_service_->file == request.file);
}

bool Steering::should_go_on(const Actions& actions) {
  while (true) {
    for (const ControlRequest& request : pending_controls(reporter_.run())) {
      if (!is_taken(request) && fs::exists(request.file)) serve(request, actions);
    }
    if (stop_was_signalled() && !std::exchange(signal_announced_, true)) {
      reporter_.say(Level::Info, "Stopping. Ctrl+C again quits without saving.");
    }
    if (should_stop()) return false;
    if (!paused_) return true;
    std::this_thread::sleep_for(kPollInterval);
  }
}

ReportProgress Steering::watcher() {
  return [this, since_last = Stopwatch()](const TaskProgress& progress) mutable {
    const bool is_done = progress.total > 0 && progress.done == progress.total;
    if (!is_done && since_last.seconds() < kWatchSeconds) return;
    reporter_.show_progress(progress.task, progress.done, progress.total);
    if (!should_go_on()) throw Interrupted();
    since_last = Stopwatch();
  };
}

bool Steering::should_stop() const {
  return stop_was_signalled() || !stops_.empty();
}

void Steering::serve(const ControlRequest& request, const Actions& actions) {
  switch (request.control) {
    case Control::Pause:
    case Control::Resume:
      set_paused(request.control == Control::Pause);
      request.answer(true);
      return;
    case Control::Stop:
      stops_.push_back(request);
      return;
    case Control::Abandon:
      stops_.push_back(request);
      throw Abandoned();
    case Control::Save:
    case Control::Preview:
      if (request.control == Control::Preview && !request.text().empty()) {
        serve_edit(request, actions);
      } else if (const auto& action = request.control == Control::Save ? actions.save : actions.preview) {
        in_service_ = request;
        const bool done = action();
        if (in_service_) std::exchange(in_service_, std::nullopt)->answer(done);
      }
  }
}

void Steering::serve_edit(const ControlRequest& request, const Actions& actions) {
  if (!actions.edit_previews) return;
  in_service_ = request;
  std::optional<std::string> refusal;
  try {
    actions.edit_previews(parse_json(request.text(), request.file));
  } catch (const InputError& error) {
    refusal = error.what();
  } catch (const Json::exception& error) {
    refusal = cat("The request is not understood: ", error.what());
  }
  if (refusal) reporter_.say(Level::Info, "The previews stay as they were. " + *refusal);
  if (in_service_) std::exchange(in_service_, std::nullopt)->answer(!refusal, refusal.value_or("Changed."));
}

void Steering::set_paused(bool paused) {
  if (paused == std::exchange(paused_, paused)) return;
  reporter_.say(Level::Info, paused ? "Paused." : "Resumed.");
  reporter_.set_state(paused ? RunState::Paused : RunState::Running, "");
}

void Steering::insist(const std::string& what, uint64_t bytes, const std::function<void()>& write) {
  for (bool is_held = false;; is_held = true) {
    try {
      write();
    } catch (const std::system_error& error) {
      if (!is_held) {
        reporter_.say(Level::Warning, hold_reason(what, bytes, error));
        reporter_.set_state(RunState::Paused, hold_reason(what, bytes, error));
      }
      // Nobody is kept waiting, and a stop that cannot save is refused.
      if (in_service_) std::exchange(in_service_, std::nullopt)->answer(false);
      answer_all(stops_, false);
      answer_all(awaiting_retry_, false);
      const Stopwatch wait;
      wait_for_retry(bytes);
      seconds_held_ += wait.seconds();
      continue;
    }
    if (is_held) {
      reporter_.say(Level::Info, "The run folder can be written again.");
      reporter_.set_state(paused_ ? RunState::Paused : RunState::Running, "");
    }
    awaiting_retry_.clear();  // still pending, so they are served in the usual way
    return;
  }
}

void Steering::wait_for_retry(uint64_t bytes) {
  const Stopwatch wait;
  while (wait.seconds() < kRetrySeconds || free_disk_bytes(reporter_.run().path()) < bytes) {
    for (const ControlRequest& request : pending_controls(reporter_.run())) {
      if (request.control == Control::Abandon) serve(request, {});
      if (request.control == Control::Pause) {
        paused_ = true;
        request.answer(true);
      } else {
        awaiting_retry_.push_back(request);
      }
    }
    if (!awaiting_retry_.empty()) return;
    std::this_thread::sleep_for(kPollInterval);
  }
}

void Steering::confirm_stop() {
  answer_all(stops_, true);
}

}  // namespace calotype
