#include "core/run/reporter.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <tuple>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr std::array kLevelNames = {"info", "warning", "error"};
constexpr std::chrono::seconds kPulseInterval(2);
constexpr int64_t kStepsInRate = 100;

std::string rate_text(double seconds_per_step) {
  return seconds_per_step > 1 ? format_fixed(seconds_per_step, 1) + " s/step"
                              : format_fixed(1 / seconds_per_step, 1) + " steps/s";
}

}  // namespace

template <class Change>
void Reporter::update_beat(const Change& change, bool sync) {
  const std::scoped_lock lock(beat_mutex_);
  change(beat_);
  beat_.time = unix_time();
  heartbeat_file_.write(beat_, sync);
}

Reporter::Reporter(RunFolder run)
    : run_(std::move(run)),
      earlier_beat_(HeartbeatFile::read(run_)),
      heartbeat_file_(run_),
      beat_(earlier_beat_.value_or(Heartbeat{})) {
  update_beat([](Heartbeat& beat) {
    beat.state = RunState::Running;
    beat.reason = "Starting";
    beat.host = host_name();
    beat.pid = ::getpid();
    beat.seconds_per_step.reset();
  });
  pulse_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, kPulseInterval, [&] { return stop.stop_requested(); })) {
      update_beat([](Heartbeat&) {});
    }
  });
}

void Reporter::begin_attempt(const std::string& name, const Json& start) {
  const int64_t attempt = close_last_attempt(run_.events_file()) + 1;
  log_.emplace(run_.log_file());
  events_.emplace(run_.events_file());
  update_beat([&](Heartbeat& beat) {
    beat.attempt = attempt;
    beat.name = name;
    beat.reason.clear();
    beat.step = start.at("step");
    beat.total_steps = start.at("total_steps");
    beat.device = start.at("device");
  });
  event("start", start);
  for (const auto& [level, text] : std::exchange(early_messages_, {})) say(level, text);
}

void Reporter::reopen_attempt() {
  const int64_t attempt = std::max<int64_t>(close_last_attempt(run_.events_file()), 1);
  log_.emplace(run_.log_file());
  events_.emplace(run_.events_file());
  update_beat([&](Heartbeat& beat) { beat.attempt = attempt; });
}

void Reporter::withdraw() {
  pulse_ = {};
  if (earlier_beat_) heartbeat_file_.write(*earlier_beat_, true);
}

void Reporter::event(const std::string& type, const Json& fields) {
  if (!events_) return;
  // Spelt out so that every line starts with its type.
  const std::string rest = fields.empty() ? "}" : "," + to_json_text(fields).substr(1);
  events_->append(cat(R"({"type":")", type, R"(","time":)", format_fixed(unix_time(), 4), R"(,"attempt":)",
                      attempt(), rest, "\n"));
}

void Reporter::say(Level level, const std::string& text) {
  if (!has_begun()) {
    early_messages_.emplace_back(level, text);
    return;
  }
  const char* name = kLevelNames.at(static_cast<size_t>(level));
  const std::string line = level == Level::Info ? text : cat(name, ": ", text);
  event("message", {{"level", name}, {"text", text}});
  log_->append(cat(format_local_time(unix_time(), "%F %T  "), line, "\n"));
  bar_.print(line);
}

void Reporter::set_activity(const std::string& activity) {
  if (activity.empty()) bar_.finish();
  update_beat([&](Heartbeat& beat) {
    if (beat.state == RunState::Running) beat.reason = activity;
  });
}

void Reporter::show_progress(const std::string& activity, int64_t done, int64_t total) {
  set_activity(cat(activity, ": ", format_count(done), total > 0 ? " of " + format_count(total) : ""));
  bar_.show(activity, done, total, "");
  if (total > 0 && done >= total) set_activity("");
}

void Reporter::set_state(RunState state, const std::string& reason) {
  if (!is_alive(state)) bar_.finish();
  update_tensorboard();
  if (!is_alive(state)) tensorboard_.reset();  // its folder is free by the time that the run has ended
  event("state", {{"state", state_name(state)}, {"step", beat_.step}, {"reason", reason}});
  if (has_begun()) sync();
  update_beat(
      [&](Heartbeat& beat) {
        beat.state = state;
        beat.reason = reason;
      },
      true);
}

void Reporter::step_done(int64_t step, std::optional<double> loss) {
  update_beat([&](Heartbeat& beat) {
    beat.step = step;
    beat.loss = loss;
  });
  std::string detail = "loss " + (loss ? format_fixed(*loss, 4) : "-");
  if (const auto left = beat_.seconds_left()) {
    detail += cat("  ", rate_text(*beat_.seconds_per_step), "  ", format_duration(*left), " left");
  }
  bar_.show("Step", step, beat_.total_steps, detail);
}

void Reporter::add_time(double seconds) {
  // A plain mean at first, and then a moving one. The first step, which warms everything up, is soon
  // forgotten.
  const double share = 1.0 / static_cast<double>(std::clamp<int64_t>(timed_steps_++, 1, kStepsInRate));
  const std::scoped_lock lock(beat_mutex_);
  beat_.seconds_per_step = beat_.seconds_per_step.value_or(0) * (1 - share) + seconds * share;
}

void Reporter::flush() {
  std::ignore = log_->flush();  // the events matter more
  if (const std::error_code code = events_->flush()) throw IoError("write", run_.events_file(), code.value());
  update_tensorboard();
}

void Reporter::update_tensorboard() {
  if (!wants_tensorboard_ || !has_begun()) return;
  try {
    if (!tensorboard_) tensorboard_.emplace(run_, tensorboard_folder(run_), TensorBoardLog::IfBusy::Wait);
    tensorboard_->catch_up();
  } catch (const std::exception& error) {
    wants_tensorboard_ = false;
    tensorboard_.reset();
    say(Level::Warning, cat("TensorBoard's files end here: ", error.what(),
                            ". Training goes on, and `calotype tensorboard` can write them later."));
  }
}

void Reporter::sync() {
  events_->sync();
}

}  // namespace calotype
