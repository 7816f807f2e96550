#include <chrono>
#include <iostream>
#include <thread>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/families/catalog.h"
#include "core/launch/local.h"
#include "core/run/control.h"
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

std::vector<std::string> overrides_of(const Command& command) {
  std::vector<std::string> overrides = command.all("--set");
  if (command.has("--gpus"))
    overrides.insert(overrides.end(), {"train.device=cuda", "train.gpus=" + command.get("--gpus")});
  return overrides;
}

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

}  // namespace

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

void add_training_commands(Program& program) {
  Command& train = program.add("train", "Train a model, or go on with a run that has a checkpoint",
                               [](const Command& command) {
                                 LaunchOptions options{.config = command.get("CONFIG"),
                                                       .overrides = overrides_of(command),
                                                       .detach = command.has("--detach")};
                                 if (command.has("--run")) options.run = resolve_path(command.get("--run"));
                                 return train_command(options);
                               });
  train.config_arguments();
  train.value("--run", "DIR", "The run folder. By default, a new one in your data directory.");
  train.value("--gpus", "N", "The GPU to train on, as `calotype doctor` numbers them.");
  train.flag("--detach", "Train in the background, and print the run folder.");
  train.examples(
      "  calotype train configs/quickstart.yaml\n"
      "  calotype train my.yaml --run runs/first --set train.steps=2000 --detach\n"
      "Ctrl+C saves and stops; the same command with the same --run goes on from there.");

  Command& check =
      program.add("check", "Read a config and all of its data, without training", Command::hand_to_worker);
  check.config_arguments();
  check.value("--dump", "DIR", "Write every sample there, as the trainer will see it.");
  check.json_flag();
}

void add_controls(Program& program) {
  Command& status = program.add("status", "Show a run's state and progress", [](const Command& command) {
    return status_command(command.run(), command.has("--json"));
  });
  status.run_argument();
  status.json_flag();

  const auto add_control = [&](const char* name, const char* summary, Control control) -> Command& {
    Command& added = program.add(name, summary, [control](const Command& command) {
      return control_command(command.run(), command.has("--force") ? Control::Abandon : control);
    });
    added.run_argument();
    return added;
  };
  add_control("pause", "Hold a run after its current step, keeping it in memory", Control::Pause);

  Command& resume =
      program.add("resume", "Wake a paused run, or relaunch one that has ended", [](const Command& command) {
        return resume_command(command.run(), overrides_of(command), command.has("--foreground"));
      });
  resume.run_argument();
  resume.values("--set", "KEY=VALUE", "Change a setting of a relaunched run.");
  resume.value("--gpus", "N", "Relaunch on this GPU.");
  resume.flag("--foreground", "Train in this terminal instead of in the background.");
  resume.examples("  calotype resume runs/first --set train.steps=4000 --set optimizer.learning_rate=5e-4");

  add_control("stop", "Save a run and end it", Control::Stop)
      .flag("--force", "Do not save: give up the steps since the last checkpoint.");
  add_control("save", "Write a checkpoint now", Control::Save);
  add_control("preview", "Draw a sample grid now", Control::Preview);

  program
      .add("runs", "List this machine's runs, newest first",
           [](const Command& command) { return runs_command(command.has("--json")); })
      .json_flag();
}

}  // namespace calotype
