#include "core/launch/handover.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/launch/detach.h"
#include "core/launch/removal_watch.h"
#include "core/run/control.h"
#include "core/run/reporter.h"
#include "core/run/status.h"

namespace calotype {
namespace {

void discard_run(const RunFolder& run, bool with_folder) {
  expect_removal();
  std::error_code ignored;
  for (const fs::path& path :
       {run.identity_file(), run.config_file(), run.heartbeat_file(), run.output_file(), run.launch_file(),
        run.launch_config(), run.controls(), run.lock_file()}) {
    fs::remove_all(path, ignored);
  }
  if (with_folder) fs::remove(run.path(), ignored);
}

std::vector<ControlRequest> pending_stops(const RunFolder& run) {
  std::vector<ControlRequest> requests = pending_controls(run);
  std::erase_if(requests, [](const ControlRequest& request) {
    return request.control != Control::Stop && request.control != Control::Abandon;
  });
  return requests;
}

}  // namespace

void RunClaim::check_folder(const RunFolder& run) {
  if (!fs::exists(run.path())) return;
  if (!fs::is_directory(run.path()))
    throw InputError(run.path().string() + " is a file. Give --run a folder.");
  if (run.is_run()) {
    if (const RunStatus status = read_status(run); status.state == RunState::Queued) {
      throw InputError(cat(run.path().string(), " is already queued. ", status.reason,
                           " Cancel that with `calotype stop`, or choose another folder with --run."));
    }
    return;
  }
  // A launch that was killed before it wrote run.json may have left its lock and a half-written file.
  for (const auto& entry : fs::directory_iterator(run.path())) {
    const fs::path& path = entry.path();
    if (path == run.lock_file() || is_staging_path(path) || path.filename() == "lost+found" || run.is_run())
      continue;
    throw InputError(cat(run.path().string(), " is not a run folder, and already holds ",
                         printable(path.filename().string()), ". Give --run a new or empty folder."));
  }
}

RunClaim RunClaim::make(const std::optional<fs::path>& folder, const Settings& settings) {
  try {
    const bool is_new_folder = !folder || !fs::exists(*folder);
    const RunFolder run(folder ? *folder : new_run_path(settings.get("train.name")));
    check_folder(run);
    create_folders(run.path());
    RunClaim claim(run);
    claim.name_ = settings.get("train.name");
    claim.made_folder_ = is_new_folder;
    claim.made_run_ = !run.is_run();
    try {
      if (claim.made_run_) run.write_identity();
      if (!fs::exists(run.config_file())) write_file_atomically(run.config_file(), settings.to_yaml());
      fs::remove(run.launch_file());
      clear_controls(run);
    } catch (const IoError&) {
      if (claim.made_run_) claim.withdraw();
      throw;
    }
    remember_run(run);
    return claim;
  } catch (const IoError& error) {
    throw InputError(cat(error.what(), ". ",
                         means_no_room(error.code()) ? "Free some space there, or choose" : "Choose",
                         " another folder with --run."));
  }
}

RunClaim::RunClaim(const RunFolder& run)
    : run_(run),
      lock_(RunLock::acquire(run)),
      earlier_beat_(HeartbeatFile::read(run)),
      earlier_record_(LaunchRecord::read(run)) {}

void RunClaim::hand_over(WorkerRequest& request, bool is_supervised) const {
  request.add("run", run_.path()).add("lock", kept_across_exec(lock_.descriptor()));
  if (is_supervised) request.add("output", run_.output_file());
  if (!is_supervised && made_run_) request.add("made_run", "");
  if (!is_supervised && made_folder_) request.add("made_folder", "");
}

void RunClaim::mark(RunState state, const std::string& reason) const {
  Heartbeat beat = HeartbeatFile::read(run_).value_or(Heartbeat{});
  if (!name_.empty()) beat.name = name_;
  beat.state = state;
  beat.reason = reason;
  beat.host = host_name();
  beat.pid = ::getpid();
  beat.seconds_per_step.reset();
  beat.time = unix_time();
  HeartbeatFile(run_).write(beat);
}

void RunClaim::record(RunState state, const std::string& reason) const {
  Reporter reporter(run_);
  reporter.reopen_attempt();
  reporter.say(state == RunState::Failed ? Level::Error : Level::Info, reason);
  reporter.set_state(state, reason);
}

bool RunClaim::is_asked_to_stop() const {
  return !pending_stops(run_).empty();
}

void RunClaim::confirm_stop() const {
  for (const ControlRequest& request : pending_stops(run_)) request.answer(true);
}

void RunClaim::withdraw() const {
  if (made_run_) {
    discard_run(run_, made_folder_);
    return;
  }
  if (earlier_beat_) HeartbeatFile(run_).write(*earlier_beat_, true);
  if (earlier_record_) {
    earlier_record_->write(run_);
  } else {
    fs::remove(run_.launch_file());
  }
}

TrainingHandover::TrainingHandover(const WorkerRequest& request)
    : request_(request),
      run_(request.get("run")),
      lock_(RunLock::inherit(run_, std::stoi(request.get("lock")))) {
  if (!request.has("output")) exit_if_run_is_removed(run_);  // or else its supervisor does
}

void TrainingHandover::confirm_start() {
  if (!request_.has("ready")) return;
  Caller::waiting_on(File::adopt(std::stoi(request_.get("ready")), "a connection"))
      .release(request_.find("output").value_or("/dev/null"));
}

void TrainingHandover::discard_if_new() const {
  if (request_.has("made_run")) discard_run(run_, request_.has("made_folder"));
}

}  // namespace calotype
