#include <iostream>

#include "app/cli/commands.h"
#include "app/cli/launch_flags.h"
#include "core/base/console.h"
#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/data_config.h"
#include "core/config/loader.h"
#include "core/families/catalog.h"
#include "core/launch/launcher.h"
#include "core/launch/slurm.h"
#include "core/run/tensorboard_log.h"

namespace calotype {
namespace {

int start_job(const LaunchOptions& options) {
  const Launched launched = launch(plan_launch(options, downloading_catalog()), downloading_catalog());
  if (launched.place) std::cout << launched.place->string() << "\n";
  return launched.exit_status;
}

int train_command(const Command& command) {
  LaunchOptions options = launch_options_of(command);
  options.config = command.get("CONFIG");
  options.detach = command.has("--detach");
  if (command.has("--run")) options.run = resolve_path(command.get("--run"));
  return start_job(options);
}

int resume_command(const Command& command) {
  if (RankPlace::from_environment().size > 1)
    throw InputError("Under torchrun or srun, go on with `calotype train CONFIG --run RUN`.");
  const RunFolder run = command.run();
  const RunStatus status = read_status(run);
  const bool is_queued = status.state == RunState::Queued;
  if ((is_queued || RunLock::is_held(run)) && !command.typed_flags({"--foreground"}).empty()) {
    throw InputError(cat("Settings cannot change while ",
                         is_queued ? "the run is queued" : "the trainer lives",
                         ". Stop the run, then resume it with --set or the other flags."));
  }
  if (is_queued) {
    std::cout << "The run is already queued. " << status.reason << "\n";
    return kExitDone;
  }
  if (apply_control(run, Control::Resume)) {
    std::cout << "Running, at step " << read_status(run).step << ".\n";
    return kExitDone;
  }
  LaunchOptions options = launch_options_of(command);
  options.detach = !command.has("--foreground");
  if (!options.detach && options.route.value_or(Route::Here) != Route::Here)
    throw InputError("A run that waits for its turn cannot stay in this terminal. Leave out --foreground.");
  return start_job(options_to_resume(run, options, downloading_catalog()));
}

int tensorboard_command(const Command& command) {
  const RunFolder run = command.run();
  const fs::path folder = command.has("--out") ? resolve_path(command.get("--out")) : tensorboard_folder(run);
  if (command.has("--out") && fs::exists(run.config_file())) {
    const ConfigText config = {.text = read_file(run.config_file()), .file = run.config_file()};
    check_outside_dataset(read_config(config, family_catalog()).settings, folder, "--out");
  }
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw InputError(cat(folder.string(), " is a file. Give --out a folder."));
  TensorBoardLog log(run, folder, TensorBoardLog::IfBusy::Refuse);
  log.catch_up();
  const TensorBoardLog::Counts& counts = log.counts();
  if (command.has("--json")) {
    print_json({{"path", folder.string()},
                {"files", std::vector<std::string>(log.files().begin(), log.files().end())},
                {"steps", counts.steps},
                {"validations", counts.validations},
                {"previews", counts.previews},
                {"abandoned_steps", counts.abandoned_steps}});
    return kExitDone;
  }
  std::cout << "Wrote " << counted(counts.steps, "step") << ", " << counted(counts.validations, "validation")
            << " and " << counted(counts.previews, "preview") << ". Look with: tensorboard --logdir "
            << shell_quoted(folder.string()) << "\n";
  return kExitDone;
}

void add_placement_flags(Command& command) {
  command.flag("--queue", "Wait in this machine's queue for free GPUs, in the background.");
  add_rank_flags(command);
  add_node_flags(command);
  add_slurm_flags(command);
}

}  // namespace

void add_training_commands(Program& program) {
  Command& train =
      program.add("train", "Train a model, or go on with a run that has a checkpoint", train_command);
  train.config_arguments();
  train.value("--run", "DIR", "The run folder. By default, a new one in your data directory.");
  train.flag("--detach", "Train in the background, and print the run folder.");
  add_placement_flags(train);
  train.examples(
      "  calotype train configs/quickstart.yaml\n"
      "  calotype train my.yaml --run runs/first --set train.steps=2000 --detach\n"
      "  calotype train my.yaml --gpus 0,1,2,3 --set parallel.sharding=zero3 --set parallel.restarts=3\n"
      "  calotype train my.yaml --ranks 8 --nodes 2 --node-rank 1 --master 10.0.0.1:29500\n"
      "  calotype train my.yaml --slurm --partition gpu --nodes 2 --gpus-per-node 8 --time 12:00:00\n"
      "  torchrun --nproc-per-node 8 --no-python -- calotype train my.yaml --run runs/first\n"
      "Ctrl+C saves and stops; the same command with the same --run goes on from there.");

  Command& resume =
      program.add("resume", "Wake a paused run, or relaunch one that has ended", resume_command);
  resume.run_argument();
  resume.values("--set", "KEY=VALUE", "Change a setting of a relaunched run.");
  resume.flag("--foreground", "Train in this terminal instead of in the background.");
  resume.flag("--here", "Start at once, though the run last went to the queue or to Slurm.");
  add_placement_flags(resume);
  resume.examples(
      "  calotype resume runs/first --set train.steps=4000 --set optimizer.learning_rate=5e-4\n"
      "  calotype resume runs/first --gpus 2,3\n"
      "A checkpoint resumes under any number of ranks and any sharding.");

  Command& check =
      program.add("check", "Read a config and all of its data, without training", Command::hand_to_worker);
  check.config_arguments();
  check.value("--dump", "DIR", "Write every sample there, as the trainer will see it.");
  check.number("--memory", 1, 100'000,
               "Propose settings for a device with this many GiB, in place of this machine's.");
  check.flag("--no-download",
             "If the hub's models are not here yet, tell their size and check only the data.");
  check.flag("--time", "Also train a few steps, which are thrown away, to tell how long the run will take.");
  check.json_flag();
  check.examples(
      "  calotype check my.yaml --dump seen\n"
      "  calotype check my.yaml --no-download --time\n"
      "  calotype check my.yaml --set parallel.ranks=8 --set parallel.sharding=zero3");

  Command& tensorboard = program.add(
      "tensorboard", "Write a run's curves and previews as TensorBoard event files", tensorboard_command);
  tensorboard.run_argument();
  tensorboard.value("--out", "DIR", "Where they go. By default, `tensorboard` in the run folder.")
      .not_empty();
  tensorboard.json_flag();
  tensorboard.examples(
      "  calotype tensorboard runs/first && tensorboard --logdir runs\n"
      "  calotype tensorboard runs/first --out boards/first && wandb sync boards/first\n"
      "With --set log.tensorboard=true, a run writes them itself as it trains.");

  program
      .add("slurm-task", "",
           [](const Command& command) { return run_slurm_task(command.run(), downloading_catalog()); })
      .run_argument();
}

}  // namespace calotype
