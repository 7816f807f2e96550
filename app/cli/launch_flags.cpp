#include "app/cli/launch_flags.h"

#include "core/base/error.h"

namespace calotype {

void add_rank_flags(Command& command) {
  command.heading("Ranks on each machine");
  command.value("--gpus", "0,1,...", "One rank on each of these GPUs, as `calotype doctor` numbers them.")
      .not_empty();
  command.number("--ranks", 1, 1024, "This many ranks: on the first GPUs, or else sharing the CPU.");
  command.number("--gpus-per-node", 1, 128,
                 "This many GPUs, which the queue or Slurm chooses, and a rank on each.");
  command.heading("");
}

void add_node_flags(Command& command) {
  command.heading("Several machines (with --slurm, only --nodes)");
  command.number("--nodes", 1, kMostNodes, "How many machines the job has. Run the command on each.");
  command.number("--node-rank", 0, kMostNodes - 1,
                 "Which of them this is. Node 0, the default, has the run folder.");
  command.value("--master", "ADDRESS:PORT", "Where the others reach node 0.");
  command.heading("");
}

void add_slurm_flags(Command& command) {
  command.heading("Slurm");
  command.flag("--slurm",
               "Submit to Slurm. A job that is pre-empted or runs out of time saves and requeues.");
  command.value("--partition", "NAME", "The partition, if not the cluster's default.");
  command.value("--time", "LIMIT", "The time limit, as sbatch takes it: 90, 12:00:00 or 2-0.");
  command.values("--sbatch", "OPTION", "Any other option of sbatch, such as --sbatch=--mem=64G.");
  command.heading("");
}

LaunchOptions launch_options_of(const Command& command) {
  LaunchOptions options{.overrides = command.all("--set"),
                        .gpus = command.find("--gpus"),
                        .ranks = command.find_number("--ranks"),
                        .gpus_per_node = command.find_number("--gpus-per-node"),
                        .nodes = command.find_number("--nodes"),
                        .node_rank = command.find_number("--node-rank"),
                        .master = command.find("--master"),
                        .slurm = {command.find("--partition").value_or(""),
                                  command.find("--time").value_or(""), command.all("--sbatch")}};
  const char* chosen = nullptr;
  for (const auto& [flag, route] : {std::pair("--here", Route::Here), std::pair("--queue", Route::Queue),
                                    std::pair("--slurm", Route::Slurm)}) {
    if (!command.has(flag)) continue;
    if (chosen != nullptr)
      throw InputError(std::string(chosen) + " and " + flag + " exclude each other. Give one.");
    chosen = flag;
    options.route = route;
  }
  return options;
}

}  // namespace calotype
