// Runs on other machines: --host, and what the other commands do when their RUN is a mirror.
#include <iostream>
#include <utility>

#include "app/cli/commands.h"
#include "app/cli/fetched_models.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/families/catalog.h"
#include "core/remote/agent.h"
#include "core/remote/follow.h"
#include "core/remote/mirror.h"
#include "core/remote/remote_launch.h"
#include "core/run/progress_bar.h"

namespace calotype {
namespace {

void refuse_flags(const Command& command, const std::vector<std::string>& flags, const std::string& why) {
  for (const std::string& flag : flags) {
    if (command.has(flag)) throw InputError(cat(flag, " cannot be used ", why, "."));
  }
}

void refuse_for_several_hosts(const Command& command) {
  refuse_flags(command, {"--slurm", "--queue", "--nodes", "--partition", "--time", "--sbatch", "--here"},
               "with several hosts, which are themselves the job's nodes");
}

int train_here_or_there(const Command& command, const Command::Action& train_here) {
  const auto folder = command.has("--run") ? std::optional(resolve_path(command.get("--run"))) : std::nullopt;
  if (!command.has("--host")) {
    refuse_flags(command, {"--copy-data"}, "without --host");
    if (!folder || !is_mirror(RunFolder(*folder))) return train_here(command);
    throw InputError(cat(folder->string(), " mirrors a run on another machine. Add --host ",
                         host_of(RunFolder(*folder)).name, " to go on there, or give --run another folder."));
  }
  refuse_flags(command, {"--node-rank", "--master"}, "with --host. Give --host once for each machine");
  if (command.all("--host").size() > 1) refuse_for_several_hosts(command);
  if (!command.has("--slurm"))
    refuse_flags(command, {"--nodes"}, "with --host but no --slurm. Give --host once for each machine");
  const RunFolder mirror =
      launch_on_hosts({.config = command.get("CONFIG"),
                       .overrides = command.all("--set"),
                       .hosts = command.all("--host"),
                       .mirror = folder,
                       .copies_data = command.has("--copy-data"),
                       .flags = command.typed_flags({"--host", "--copy-data", "--run", "--set", "--detach"})},
                      family_catalog());
  std::cout << mirror.path().string() << "\n";
  return kExitDone;
}

int sweep_here_or_there(const Command& command, const Command::Action& sweep_here) {
  if (!command.has("--host")) {
    refuse_flags(command, {"--copy-data"}, "without --host");
    return sweep_here(command);
  }
  refuse_flags(command, {"--runs"}, "with --host: the runs go to the folder of its profile");
  const Json runs =
      sweep_on_host({.config = command.get("CONFIG"),
                     .overrides = command.all("--set"),
                     .hosts = {command.get("--host")},
                     .copies_data = command.has("--copy-data"),
                     .flags = command.typed_flags({"--host", "--copy-data", "--set", "--json"})},
                    family_catalog());
  if (command.has("--json")) {
    print_json(runs);
    return kExitDone;
  }
  Table table;
  for (const Json& run : runs)
    table.push_back({run["path"].is_null() ? "" : run["path"], join(run["set"], " ")});
  print_table(table);
  return kExitDone;
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

int control_here_or_there(const Command& command, const Command::Action& control_here) {
  const RunFolder mirror = command.run();
  if (!is_mirror(mirror)) return control_here(command);
  refuse_flags(command, {"--foreground", "--node-rank", "--master"}, "for a run on another machine");
  const MirrorLink link = MirrorLink::read(mirror);
  return with_host_of(mirror, [&](Session& session) {
    std::vector<std::string> words = command.typed_flags({});
    if (command.name() == "resume" && link.hosts.size() > 1) {
      refuse_for_several_hosts(command);
      catch_up(session, mirror);
      if (!is_alive(read_status(mirror).state)) {
        relaunch_on_hosts(mirror, words);
        std::cout << mirror.path().string() << "\n";
        return kExitDone;
      }
    }
    words.insert(words.begin(), {command.name(), link.path});
    const RemoteOutcome outcome = session.run(words);
    refresh_mirror(session, mirror);
    throw_if_failed(outcome, session.host());
    std::cerr << outcome.err;
    std::cout << replaced(outcome.out, link.path, mirror.path());
    return kExitDone;
  });
}

RunFolder named_mirror(const Command& command) {
  RunFolder run = command.run();
  if (is_mirror(run)) return run;
  throw InputError(
      cat(run.path().string(), " is a run of this machine, so there is nothing to ", command.name(), "."));
}

void follow_in_terminal(const RunFolder& mirror) {
  ProgressBar bar;
  std::string told;
  follow_mirror(mirror, [&](const RunStatus& status) {
    const std::string& problem = status.remote->problem;
    const std::string news = problem.empty()
                                 ? cat("The run is ", state_name(status.state), ". ", status.reason)
                                 : problem + " The run carries on; trying again.";
    if (std::exchange(told, news) != news) bar.print(printable(trim(news)));
    if (is_alive(status.state) && problem.empty())
      bar.show("Step", status.step, status.total_steps,
               status.loss ? "loss " + format_fixed(*status.loss, 4) : "");
  });
}

/// Brings mirrors up to date. Returns whether all could be.
bool refresh_and_complain(const std::vector<RunFolder>& mirrors, const char* label) {
  refresh_mirrors(mirrors);
  bool is_well = true;
  for (const RunFolder& mirror : mirrors) {
    const std::string problem = MirrorLink::read(mirror).problem;
    if (problem.empty()) continue;
    std::cerr << label << printable(mirror.path().string()) << ": " << printable(problem) << "\n";
    is_well = false;
  }
  return is_well;
}

int sync_mirrors(const Command& command) {
  if (!command.has("RUN")) {
    refuse_flags(command, {"--host"}, "without RUN");
    if (command.has("--all")) refuse_flags(command, {"--follow"}, "with --all");
    if (command.has("--follow")) follow_all_mirrors();
    const std::vector<RunFolder> mirrors = command.has("--all") ? all_mirrors() : unsettled_mirrors();
    return refresh_and_complain(mirrors, "error: ") ? kExitDone : kExitFailure;
  }
  refuse_flags(command, {"--all"}, "with RUN");
  const RunFolder mirror = [&] {
    if (!command.has("--host")) return named_mirror(command);
    Session session(find_host(command.get("--host")));
    return mirror_of(session, command.get("RUN"));
  }();
  if (command.has("--follow")) {
    follow_in_terminal(mirror);
  } else {
    with_host_of(mirror, [&](Session& session) {
      catch_up(session, mirror);
      return kExitDone;
    });
  }
  std::cout << mirror.path().string() << "\n";
  return kExitDone;
}

int fetch_from_host(const Command& command) {
  const RunFolder mirror = named_mirror(command);
  return with_host_of(mirror, [&](Session& session) {
    catch_up(session, mirror);
    const auto step =
        command.has("--step") ? command.find_number("--step") : read_status(mirror).checkpoint_step;
    if (!step) throw InputError("The run has no checkpoint yet. `calotype save` makes one in a running run.");
    ProgressBar bar;
    const CheckpointFolder fetched =
        fetch_checkpoint(session, mirror, *step, [&](uint64_t done, uint64_t total) {
          const auto megabytes = [](uint64_t bytes) {
            return static_cast<int64_t>((bytes + 999'999) / 1'000'000);
          };
          if (done == total || megabytes(done) < megabytes(total))
            bar.show("Fetching", megabytes(done), megabytes(total), "MB");
        });
    bar.finish();
    if (command.has("--json")) {
      print_json({{"path", fetched.path().string()}, {"step", *step}, {"bytes", fetched.size_bytes()}});
    } else {
      std::cout << fetched.path().string() << "\n";
    }
    return kExitDone;
  });
}

int ask_queue_here_or_there(const Command& command, const Command::Action& ask_here) {
  if (!command.has("--host")) return ask_here(command);
  Session session(find_host(command.get("--host")));
  std::vector<std::string> words = split(command.name(), ' ');
  for (const std::string& word : command.typed_flags({"--host"})) words.push_back(word);
  if (command.has("RUN")) words.insert(words.end(), {"--", command.get("RUN")});
  const RemoteOutcome outcome = session.run(words);
  throw_if_failed(outcome, session.host());
  std::cout << outcome.out;
  return kExitDone;
}

/// What was last heard, and then where the run is and whether that is news.
int show_status_of_either(const Command& command, const Command::Action& show) {
  const RunFolder run = command.run();
  if (!is_mirror(run)) return show(command);
  refresh_mirrors({run});
  const int exit_status = show(command);
  if (command.has("--json")) return exit_status;
  const MirrorLink link = MirrorLink::read(run);
  std::cout << "It mirrors " << printable(link.path) << " on " << join(link.hosts, ", ") << ".\n";
  if (!link.problem.empty()) {
    std::cout << printable(link.problem) << "\nAll of the above was heard "
              << format_duration(unix_time() - link.heard) << " ago.\n";
  }
  return exit_status;
}

int use_fetched_model(const Command& command, const Command::Action& use) {
  check_models_are_here(command);
  return use(command);
}

int list_runs_of_all(const Command& command, const Command::Action& list) {
  refresh_and_complain(unsettled_mirrors(), "warning: not up to date: ");
  return list(command);
}

/// The checkpoints of a run that has ended can still be pinned, scored or deleted on its host.
int list_checkpoints_of_all(const Command& command, const Command::Action& list) {
  std::vector<RunFolder> mirrors = command.has("RUN") ? std::vector{command.run()} : all_mirrors();
  std::erase_if(mirrors, [](const RunFolder& run) { return !is_mirror(run); });
  refresh_and_complain(mirrors, "warning: not up to date: ");
  return list(command);
}

}  // namespace

void add_remote_commands(Program& program) {
  Command& train = program.named("train");
  Command& sweep = program.named("sweep");
  for (Command* command : {&train, &sweep}) command->heading("Another machine, through SSH");
  train.values("--host", "NAME", "Train there, detached, and print a folder here that mirrors the run.");
  sweep.value("--host", "NAME", "Queue the runs there, and print the folders here that mirror them.");
  for (Command* command : {&train, &sweep})
    command->flag("--copy-data", "Send the dataset first, or what has changed of it.");
  train.intercept(train_here_or_there);
  sweep.intercept(sweep_here_or_there);
  for (const char* control : {"pause", "resume", "stop", "save", "preview"})
    program.named(control).intercept(control_here_or_there);
  for (const char* name : {"sample", "serve", "eval", "export", "compare"})
    program.named(name).intercept(use_fetched_model);
  program.named("status").intercept(show_status_of_either);
  program.named("runs").intercept(list_runs_of_all);
  program.named("checkpoints").intercept(list_checkpoints_of_all);
  for (const char* name : {"queue", "queue remove", "queue clear"}) {
    program.named(name).value("--host", "NAME", "The queue of that machine instead.");
    program.named(name).intercept(ask_queue_here_or_there);
  }

  Command& sync = program.add("sync", "Bring the mirrors of runs on other machines up to date", sync_mirrors);
  sync.value("RUN", "DIR", "A mirror. Default: all whose runs have not ended.").is_required = false;
  sync.flag("--follow", "Keep at it, across lost connections, until RUN has ended or you interrupt.");
  sync.flag("--all", "Also the mirrors of runs that have ended, whose checkpoints may have changed.");
  sync.value("--host", "NAME", "RUN is a run that was started on that host: make a mirror of it.");

  Command& fetch = program.add("fetch", "Copy a checkpoint of a run on another machine", fetch_from_host);
  fetch.run_argument();
  fetch.number("--step", 0, 999'999'999'999, "Which checkpoint. Default: the newest.");
  fetch.json_flag();

  program
      .add("agent", "",
           [](const Command& command) {
             serve_as_agent(command.get("FOLDER"), family_catalog());
             return kExitDone;
           })
      .value("FOLDER", "TEXT", "");
}

}  // namespace calotype
