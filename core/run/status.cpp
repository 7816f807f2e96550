#include "core/run/status.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr double kSilenceSeconds = 60;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace

Json RunStatus::to_json() const {
  return {{"path", path.string()},
          {"id", id},
          {"name", name},
          {"state", state_name(state)},
          {"reason", reason},
          {"step", step},
          {"total_steps", total_steps},
          {"attempt", attempt},
          {"loss", or_null(loss)},
          {"seconds_per_step", or_null(seconds_per_step)},
          {"seconds_left", or_null(seconds_left())},
          {"checkpoint_step", or_null(checkpoint_step)},
          {"device", device},
          {"host", host},
          {"pid", is_alive(state) ? Json(pid) : Json()},
          {"responsive", responsive},
          {"created", created},
          {"updated", time}};
}

RunStatus read_status(const RunFolder& run) {
  const RunIdentity identity = run.identity();
  // The lock is asked on both sides of the heartbeat, or a run that is just starting or ending would seem
  // lost.
  const bool was_held = RunLock::is_held(run);
  const std::optional<Heartbeat> beat = HeartbeatFile::read(run);
  const bool is_held = was_held || RunLock::is_held(run);

  RunStatus status{beat.value_or(Heartbeat{.time = identity.created}), run.path(), identity.id,
                   identity.created};
  if (const auto steps = steps_in(run.checkpoints()); !steps.empty()) status.checkpoint_step = steps.back();
  if (!beat) status.step = status.checkpoint_step.value_or(0);
  if (status.name.empty()) status.name = run.path().filename().string();

  if (is_held && !is_alive(status.state)) {  // a new attempt that has not spoken yet
    status.state = RunState::Running;
    status.reason.clear();
  } else if (is_held) {
    status.responsive = unix_time() - status.time < kSilenceSeconds;
  } else if (is_alive(status.state)) {
    status.state = RunState::Lost;
    status.reason =
        "The trainer ended without a word: it was killed, ran out of memory, or its machine went down.";
  }
  return status;
}

std::vector<RunStatus> list_runs() {
  std::vector<RunStatus> runs;
  for (const RunFolder& run : known_runs()) {
    try {
      runs.push_back(read_status(run));
    } catch (const InputError& error) {
      runs.push_back(
          {{.state = RunState::Failed, .reason = error.what(), .name = run.path().filename()}, run.path()});
    }
  }
  std::ranges::sort(runs, std::greater{}, &RunStatus::created);
  return runs;
}

}  // namespace calotype
