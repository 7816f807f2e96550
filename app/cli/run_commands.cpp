#include <chrono>
#include <future>
#include <iostream>
#include <thread>

#include "app/cli/commands.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/launch/slurm.h"
#include "core/run/control.h"
#include "core/run/status.h"

namespace calotype {
namespace {

constexpr int kSecondsBeforeExplaining = 5;

void explain_wait(const RunFolder& run) {
  const RunStatus status = read_status(run);
  const double silence = unix_time() - status.time;
  std::cerr << "Waiting for process " << status.pid << " on " << printable(status.host);
  if (silence < kSecondsBeforeExplaining - 1) {
    std::cerr << ", which answers between steps.";
  } else {
    std::cerr << ", which has been silent for " << format_duration(silence) << ". If it hangs, `kill -9 "
              << status.pid << "` there ends it, and the run keeps its checkpoints.";
  }
  std::cerr << " The request stands even if you interrupt this command.\n";
}

void wait_until_released(const RunFolder& run, int64_t pid) {
  while (RunLock::is_held(run) && read_status(run).pid == pid)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

ControlReply await_control(const RunFolder& run, Control control, const std::string& text) {
  auto answer = std::async(std::launch::async, [&] { return send_control(run, control, text); });
  if (answer.wait_for(std::chrono::seconds(kSecondsBeforeExplaining)) == std::future_status::timeout)
    explain_wait(run);
  return answer.get();
}

[[noreturn]] void throw_refusal(const RunFolder& run) {
  const std::string reason = read_status(run).reason;
  throw std::runtime_error(reason.empty()
                               ? cat("The trainer could not do that; ", run.log_file().string(), " says why.")
                               : reason);
}

int preview_command(const Command& command) {
  const RunFolder run = command.run();
  const bool has_subjects = command.has("--prompt") || command.has("--label") || command.has("--reference");
  if (!has_subjects && !command.has("--reset")) return control_command(run, Control::Preview);
  if (has_subjects && command.has("--reset"))
    throw InputError("--reset cannot be used with --prompt, --label or --reference.");
  std::vector<std::string> references;
  for (const std::string& typed : command.all("--reference")) references.push_back(resolve_path(typed));
  const std::string edit = to_json_text({{"prompts", command.all("--prompt")},
                                         {"labels", command.all("--label")},
                                         {"references", references},
                                         {"reset", command.has("--reset")}});
  const ControlReply reply = read_status(run).state == RunState::Queued
                                 ? ControlReply{ControlOutcome::NotRunning}
                                 : await_control(run, Control::Preview, edit);
  if (reply.outcome == ControlOutcome::NotRunning) {
    throw InputError(
        cat(run.path().string(), " is ", state_name(read_status(run).state),
            ", not running. `calotype resume` takes preview.prompts or preview.labels with --set."));
  }
  const bool has_reply = !reply.text.empty() && reply.text != edit;
  if (reply.outcome == ControlOutcome::Refused && has_reply) throw InputError(reply.text);
  if (reply.outcome == ControlOutcome::Refused) throw_refusal(run);
  if (reply.text == edit)
    throw InputError(
        "Its trainer is of an earlier version, and drew the same previews. Stop and resume the run.");
  std::cout << "Changed the previews, and drew one in " << run.previews().string() << ".\n";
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

std::string progress_text(const RunStatus& status) {
  if (status.total_steps == 0) return format_count(status.step);
  return cat(format_count(status.step), "/", format_count(status.total_steps));
}

bool apply_control(const RunFolder& run, Control control) {
  const ControlOutcome outcome = await_control(run, control, "").outcome;
  if (outcome == ControlOutcome::Refused) throw_refusal(run);
  return outcome == ControlOutcome::Applied;
}

int control_command(const RunFolder& run, Control control) {
  const bool is_stop = control == Control::Stop || control == Control::Abandon;
  if (const RunStatus before = read_status(run); before.state == RunState::Queued && !is_stop)
    throw InputError(cat(run.path().string(), " is queued, and not running yet. ", before.reason));
  const bool is_applied = apply_control(run, control);
  if (is_applied && is_stop) wait_until_released(run, read_status(run).pid);
  if (is_stop) cancel_if_waiting_in_slurm(run);
  const RunStatus status = read_status(run);
  if (!is_applied && !is_stop) {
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
  if (!status.slurm_job.empty()) table.push_back({"Slurm job", status.slurm_job});
  print_table(table);
  if (!status.reason.empty()) std::cout << status.reason << "\n";
  if (!is_alive(status.state) && status.state != RunState::Finished && status.state != RunState::Queued) {
    std::cout << "Go on with: calotype resume " << shell_quoted(status.path.string()) << "\n";
  }
  return kExitDone;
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

  add_control("stop", "Save a run and end it, or take it out of its queue", Control::Stop)
      .flag("--force", "Do not save: give up the steps since the last checkpoint.");
  add_control("save", "Write a checkpoint now", Control::Save);

  Command& preview =
      program.add("preview", "Draw a sample grid now, or change what the grids show", preview_command);
  preview.run_argument();
  preview.values("--prompt", "TEXT", "Draw these prompts from now on.");
  preview.values("--label", "CLASS", "Draw these classes from now on, by number or name.");
  preview.values("--reference", "FILE", "A picture for each prompt, as in preview.references.");
  preview.flag("--reset", "Go back to the dataset's captions, or to all classes.");
  preview.examples(
      "  calotype preview runs/first\n"
      "  calotype preview runs/fox --prompt '[trigger] in the snow' --prompt '[trigger] asleep'\n"
      "  calotype preview runs/first --label Sneaker --label Bag");

  program
      .add("runs", "List this machine's runs, newest first",
           [](const Command& command) { return runs_command(command.has("--json")); })
      .json_flag();
}

}  // namespace calotype
