#include <chrono>
#include <iostream>
#include <thread>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/text.h"
#include "core/families/catalog.h"
#include "core/run/status.h"

namespace calotype {
namespace {

std::string progress_text(const RunStatus& status) {
  if (status.total_steps == 0) return format_count(status.step);
  return cat(format_count(status.step), "/", format_count(status.total_steps));
}

[[noreturn]] void throw_refusal(const RunFolder& run) {
  const std::string reason = read_status(run).reason;
  throw std::runtime_error(reason.empty()
                               ? cat("The trainer could not do that; ", run.log_file().string(), " says why.")
                               : reason);
}

void wait_until_released(const RunFolder& run, int64_t pid) {
  while (RunLock::is_held(run) && read_status(run).pid == pid)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace

int train_command(const LaunchOptions& options) {
  const Launched launched = launch_training(options, downloading_catalog());
  if (launched.exit_status == kExitDone) std::cout << launched.run.string() << "\n";
  return launched.exit_status;
}

int resume_command(const RunFolder& run, const std::vector<std::string>& overrides, bool foreground) {
  if (RunLock::is_held(run) && !overrides.empty()) {
    throw InputError(
        "Settings cannot change while the trainer lives. Stop the run, then resume it with --set.");
  }
  const ControlOutcome outcome = send_control(run, Control::Resume);
  if (outcome == ControlOutcome::Refused) throw_refusal(run);
  if (outcome == ControlOutcome::Applied) {
    std::cout << "Running, at step " << read_status(run).step << ".\n";
    return kExitDone;
  }
  return train_command(
      {.config = run.config_file(), .overrides = overrides, .run = run.path(), .detach = !foreground});
}

int control_command(const RunFolder& run, Control control) {
  const bool is_stop = control == Control::Stop || control == Control::Abandon;
  const ControlOutcome outcome = send_control(run, control);
  if (outcome == ControlOutcome::Refused) throw_refusal(run);
  if (outcome == ControlOutcome::Applied && is_stop) wait_until_released(run, read_status(run).pid);
  const RunStatus status = read_status(run);
  if (outcome == ControlOutcome::NotRunning && !is_stop) {
    throw InputError(cat(run.path().string(), " is ", state_name(status.state),
                         ", not running. `calotype resume` starts it again."));
  }
  if (control == Control::Save) {
    std::cout << (status.checkpoint_step ? cat("Saved step ", *status.checkpoint_step) : "Saved") << ".\n";
  } else if (control == Control::Preview) {
    std::cout << "Drew a preview in " << run.previews().string() << ".\n";
  } else {
    std::cout << "The run is " << state_name(status.state) << " at step " << status.step << ".\n";
  }
  return kExitDone;
}

int status_command(const RunFolder& run, bool json) {
  const RunStatus status = read_status(run);
  if (json) {
    print_json(status.to_json());
    return kExitDone;
  }
  Table table = {{"Run", status.name},
                 {"Folder", status.path.string()},
                 {"State", state_name(status.state) + (status.responsive ? "" : ", but not responding")},
                 {"Step", progress_text(status)}};
  if (status.loss) table.push_back({"Loss", format_fixed(*status.loss, 4)});
  if (const auto left = status.seconds_left()) table.push_back({"Time left", format_duration(*left)});
  table.push_back(
      {"Checkpoint", status.checkpoint_step ? cat("step ", format_count(*status.checkpoint_step)) : "none"});
  if (is_alive(status.state))
    table.push_back({"Process", cat(status.pid, " on ", status.host, " ", status.device)});
  print_table(table);
  if (!status.reason.empty()) std::cout << status.reason << "\n";
  if (!is_alive(status.state) && status.state != RunState::Finished) {
    std::cout << "Go on with: calotype resume " << shell_quoted(status.path.string()) << "\n";
  }
  return kExitDone;
}

int runs_command(bool json) {
  const std::vector<RunStatus> runs = list_runs();
  if (json) {
    Json list = Json::array();
    for (const RunStatus& status : runs) list.push_back(status.to_json());
    print_json(list);
  } else if (runs.empty()) {
    std::cout << "No runs yet. Start one with `calotype train CONFIG`.\n";
  } else {
    Table table = {{"NAME", "STATE", "STEP", "STARTED", "FOLDER"}};
    for (const RunStatus& status : runs) {
      table.push_back({status.name, state_name(status.state), progress_text(status),
                       format_local_time(status.created, "%F %R"), status.path.string()});
    }
    print_table(table);
  }
  return kExitDone;
}

}  // namespace calotype
