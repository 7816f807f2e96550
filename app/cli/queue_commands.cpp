#include <algorithm>
#include <iostream>

#include "app/cli/commands.h"
#include "app/cli/launch_flags.h"
#include "core/base/console.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/families/catalog.h"
#include "core/launch/launcher.h"
#include "core/launch/queue.h"
#include "core/launch/sweep.h"

namespace calotype {
namespace {

std::string gpus_text(const QueueEntry& entry) {
  if (entry.gpus_wanted == 0) return "none";
  const std::vector<int64_t>& known = entry.has_started ? entry.gpus : entry.named;
  if (known.empty()) return cat("any ", entry.gpus_wanted);
  const std::string list = to_json_text(known);
  return list.substr(1, list.size() - 2);
}

Json gpus_of_queue(const std::vector<QueueEntry>& entries) {
  Json gpus = Json::array();
  for (const GpuFacts& gpu : gpu_facts()) {
    const auto holder = std::ranges::find_if(
        entries, [&](const QueueEntry& entry) { return std::ranges::count(entry.buses, gpu.bus) > 0; });
    gpus.push_back({{"index", gpu.index},
                    {"name", gpu.name},
                    {"memory_bytes", gpu.memory_bytes},
                    {"used_bytes", gpu.used_bytes},
                    {"busy", gpu.is_busy || holder != entries.end()},
                    {"run", holder != entries.end() ? Json(holder->run) : Json()}});
  }
  return gpus;
}

int queue_command(const Command& command) {
  std::vector<QueueEntry> entries = read_queue();
  std::ranges::stable_partition(entries, &QueueEntry::has_started);
  Json jobs = Json::array();
  Table table = {{"#", "NAME", "STATE", "STEP", "GPUS", "FOLDER", ""}};
  int64_t position = 0;
  for (const QueueEntry& entry : entries) {
    const RunFolder run(entry.run);
    if (!run.is_run()) continue;
    const RunStatus status = read_status(run);
    if (!entry.has_started) ++position;
    Json& job = jobs.emplace_back(status.to_json());
    job.update({{"position", entry.has_started ? Json() : Json(position)},
                {"gpus_wanted", entry.gpus_wanted},
                {"gpus", entry.gpus}});
    table.push_back({entry.has_started ? "" : cat(position), status.name, state_name(status.state),
                     progress_text(status), gpus_text(entry), entry.run, position == 1 ? status.reason : ""});
  }
  if (command.has("--json")) {
    print_json({{"jobs", jobs}, {"gpus", gpus_of_queue(entries)}});
  } else if (jobs.empty()) {
    std::cout << "The queue is empty. `calotype train CONFIG --queue` and `calotype sweep` fill it.\n";
  } else {
    print_table(table);
  }
  return kExitDone;
}

int remove_from_queue(const Command& command) {
  const RunFolder run = command.run();
  if (const RunState state = read_status(run).state; state != RunState::Queued) {
    throw InputError(cat(run.path().string(), " is ", state_name(state), ", not waiting in a queue.",
                         is_alive(state) ? " `calotype stop` ends it." : ""));
  }
  return control_command(run, Control::Stop);
}

/// From the back, so that no waiting job starts in the place of one that goes.
int clear_queue(const Command& /*command*/) {
  std::vector<QueueEntry> entries = read_queue();
  std::ranges::reverse(entries);
  int64_t removed = 0;
  for (const QueueEntry& entry : entries) {
    if (!entry.has_started && apply_control(RunFolder(entry.run), Control::Stop)) ++removed;
  }
  std::cout << "Removed " << counted(removed, "waiting job") << ".\n";
  return kExitDone;
}

int sweep_command(const Command& command) {
  LaunchOptions common = launch_options_of(command);
  common.config = command.get("CONFIG");
  common.route = common.route.value_or(Route::Queue);
  std::optional<fs::path> parent;
  if (command.has("--runs")) parent = resolve_path(command.get("--runs"));
  Json listed = Json::array();
  for (const SweepRun& run : plan_sweep(common, command.all("--vary"), parent, downloading_catalog())) {
    Launched launched;
    if (!command.has("--dry-run")) launched = launch(run.plan, downloading_catalog());
    if (launched.exit_status != kExitDone)
      throw std::runtime_error(cat("The sweep ends after ", counted(std::ssize(listed), "run"), "."));
    listed.push_back({{"path", launched.place ? Json(launched.place->string()) : Json()},
                      {"name", run.plan.job.settings.get("train.name")},
                      {"set", run.values}});
    if (!command.has("--json")) {
      std::cout << (launched.place ? launched.place->string() + "  " : "") << printable(join(run.values, " "))
                << "\n";
    }
  }
  if (command.has("--json")) print_json(listed);
  return kExitDone;
}

}  // namespace

void add_queue_commands(Program& program) {
  Command& queue = program.add("queue", "List the jobs in this machine's queue", queue_command);
  queue.json_flag();
  queue.examples(
      "  calotype train my.yaml --queue --gpus-per-node 2\n"
      "  calotype queue\n"
      "Jobs start in their order as GPUs come free; without GPUs, one at a time.");
  program.add("queue remove", "Take a waiting run out of the queue", remove_from_queue).run_argument();
  program.add("queue clear", "Take every waiting run out of the queue", clear_queue);

  Command& sweep = program.add("sweep", "Queue a run for every combination of some values", sweep_command);
  sweep.config_arguments();
  sweep.values("--vary", "KEY=A,B,...", "A key and the values to try.").required();
  sweep.value("--runs", "DIR",
              "Make the run folders there, as 001, 002... By default, in your data directory.");
  sweep.flag("--dry-run", "Check and list the combinations, but queue none.");
  sweep.json_flag();
  add_rank_flags(sweep);
  add_slurm_flags(sweep);
  sweep.heading("Slurm");
  sweep.number("--nodes", 1, kMostNodes, "Machines for each run.");
  sweep.heading("");
  sweep.examples(
      "  calotype sweep my.yaml --vary optimizer.learning_rate=1e-4,3e-4,1e-3 --vary train.seed=0,1\n"
      "  calotype sweep my.yaml --vary 'optimizer.betas=[0.9,0.95],[0.9,0.999]' --slurm --gpus-per-node 1\n"
      "Every combination is checked before any is queued.");
}

}  // namespace calotype
