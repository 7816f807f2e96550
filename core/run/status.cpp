#include "core/run/status.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/launch_record.h"
#include "core/run/slurm_job.h"

namespace calotype {
namespace {

constexpr double kSilenceSeconds = 60;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// No process speaks for a run that waits in Slurm, or for one that Slurm has just killed.
void correct_by_slurm(RunStatus& status) {
  const std::optional<SlurmJob> job = SlurmJob::ask_now_and_then(status.slurm_job, status.id);
  if (!job) return;
  if (status.state == RunState::Lost && (job->has_ended() || job->state == "COMPLETING")) {
    if (!job->state.empty()) status.reason += " " + job->text();
    return;
  }
  status.reason = job->text();
  status.state = RunState::Queued;
  if (!job->has_ended()) return;
  status.state = job->state.empty() || job->state == "CANCELLED" ? RunState::Stopped : RunState::Failed;
  if (job->state != "CANCELLED") status.reason += " If it could not start, output.txt may say why.";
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
          {"slurm_job", slurm_job.empty() ? Json() : Json(slurm_job)},
          {"responsive", responsive},
          {"remote", remote ? remote->to_json() : Json()},
          {"created", created},
          {"updated", time}};
}

RunStatus read_status(const RunFolder& run) {
  if (is_mirror(run)) return read_mirror_status(run);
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
  if (const auto record = LaunchRecord::read(run)) status.slurm_job = record->job;

  const bool was_waiting = status.state == RunState::Queued;
  if (is_held && !is_alive(status.state) && !was_waiting) {  // a new attempt that has not spoken yet
    status.state = RunState::Running;
    status.reason.clear();
  } else if (is_held) {
    status.responsive = unix_time() - status.time < kSilenceSeconds;
  } else if (is_alive(status.state)) {
    status.state = RunState::Lost;
    status.reason =
        "The trainer ended without a word: it was killed, ran out of memory, or its machine went down.";
  } else if (was_waiting && status.slurm_job.empty()) {
    status.state = RunState::Lost;
    status.reason = "The run lost its place in the queue: it was killed, or its machine went down.";
  }
  if (!is_held && !status.slurm_job.empty() && (was_waiting || status.state == RunState::Lost))
    correct_by_slurm(status);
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
