#include "core/launch/launch_plan.h"

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/config/config.h"
#include "core/config/loader.h"
#include "core/launch/hardware.h"
#include "core/run/launch_record.h"

namespace calotype {
namespace {

void refuse_if(bool is_wrong, const std::string& message) {
  if (is_wrong) throw InputError(message);
}

void check_flags(const LaunchOptions& options, Route route, const RankPlace& outer) {
  const int64_t nodes = options.nodes.value_or(1);
  refuse_if(outer.size > 1 && (options.detach || route != Route::Here || options.ranks || options.nodes ||
                               options.gpus_per_node),
            cat("A launcher such as torchrun or srun started this process as one of ", outer.size,
                " ranks. Leave out --ranks, --nodes, --gpus-per-node, --detach, --queue and --slurm, or run "
                "the command by itself."));
  refuse_if(options.gpus && options.gpus_per_node,
            "--gpus names GPUs and --gpus-per-node counts them. Give one.");
  refuse_if(options.gpus_per_node && options.ranks && *options.ranks != *options.gpus_per_node,
            "Each rank takes one GPU, so --ranks must equal --gpus-per-node. Give one.");
  refuse_if(route != Route::Slurm && (!options.slurm.partition.empty() || !options.slurm.time.empty() ||
                                      !options.slurm.sbatch.empty()),
            "--partition, --time and --sbatch are for Slurm. Add --slurm.");
  refuse_if(route == Route::Queue && (nodes > 1 || options.master || options.node_rank),
            "The queue serves one machine. Leave out --nodes, --node-rank and --master, or use --slurm.");
  refuse_if(route == Route::Slurm && (options.master || options.node_rank),
            "Slurm chooses the nodes. Leave out --node-rank and --master.");
  refuse_if(route == Route::Slurm && options.gpus,
            "Slurm chooses the GPUs. Give --gpus-per-node, not --gpus.");
  refuse_if(!options.nodes && (options.master || options.node_rank),
            "--node-rank and --master are for a job of several machines. Add --nodes with their number.");
  refuse_if(route == Route::Here && nodes > 1 && !options.master,
            "--nodes needs --master ADDRESS:PORT, where the others find node 0, or else --slurm.");
  refuse_if(options.node_rank.value_or(0) >= nodes,
            cat("--node-rank counts from 0, so with --nodes ", nodes, " it is at most ", nodes - 1, "."));
  // `scancel` ignores this variable, and would take the job's number for that of a job on this cluster.
  refuse_if(
      route == Route::Slurm && environment("SBATCH_CLUSTERS"),
      "SBATCH_CLUSTERS would send the job to a cluster where `status` and `stop` do not look. Unset it.");
  for (const std::string& option : options.slurm.sbatch) {
    refuse_if(!option.starts_with('-'),
              cat("--sbatch takes one whole option, such as --sbatch=--mem=64G, but got '", printable(option),
                  "'."));
    for (const char* unfit : {"--array*", "-a*", "--clusters*", "-M*", "--wrap*", "--wait", "-W"}) {
      refuse_if(matches_pattern(option, unfit), cat("--sbatch cannot pass ", printable(option),
                                                    ": a run is one job on this cluster. Leave it out."));
    }
  }
}

void check_config_file(const fs::path& config) {
  std::error_code unreadable;
  // A shell's pipe has no name by which to open it afresh.
  refuse_if(fs::is_other(config, unreadable) && fs::canonical(config, unreadable).empty(),
            cat(printable(config.string()),
                " is a pipe, but a config is read more than once. Save it as a file, "
                "or change one with --set."));
  refuse_if(RunFolder(config).is_run(),
            cat(printable(config.string()), " is a run, not a config. Go on with: calotype resume ",
                shell_quoted(config.string())));
}

/// Flags come last, so they win.
std::vector<std::string> overrides_with_flags(const LaunchOptions& options) {
  std::vector<std::string> overrides = options.overrides;
  if (options.gpus || options.gpus_per_node) {
    overrides.insert(overrides.end(),
                     {"train.device=cuda", "train.gpus=" + options.gpus.value_or(""), "parallel.ranks="});
  }
  if (const auto ranks = options.ranks ? options.ranks : options.gpus_per_node)
    overrides.push_back(cat("parallel.ranks=", *ranks));
  return overrides;
}

NodeJob with_overrides(NodeJob job, const std::vector<std::string>& more) {
  for (const std::string& assignment : more) {
    const auto [key, text] = split_assignment(assignment);
    apply_argument(job.settings, key, text, "--set");
    job.overrides.push_back(assignment);
  }
  return job;
}

void check_gpus(const NodeJob& job) {
  const std::vector<int64_t> gpus = job.gpus();
  if (std::set(gpus.begin(), gpus.end()).size() < gpus.size())
    job.settings.refuse("train.gpus", "names a GPU twice. Each rank needs one of its own");
  if (!gpus.empty() && std::ssize(gpus) != job.ranks() && job.settings.get("train.device") != "cpu") {
    job.settings.refuse("train.gpus", cat("names ", counted(std::ssize(gpus), "GPU"), " for ",
                                          counted(job.ranks(), "rank"), ". Name one for each with --gpus"));
  }
}

void check_paths(const Settings& settings, const std::optional<fs::path>& run, bool is_leader) {
  const bool is_resumed = run && !steps_in(RunFolder(*run).checkpoints()).empty();
  std::vector<Problem> missing = missing_paths(settings);
  // A run with a checkpoint no longer needs the weights that it started from. Only rank 0 can tell.
  if (is_resumed || !is_leader)
    std::erase_if(missing, [](const Problem& problem) {
      return problem.key == "model.path" || problem.key == "model.weights" || problem.key == "lora.start";
    });
  throw_problems(missing);
  if (run && is_leader) check_outside_dataset(settings, *run, "--run");
}

int64_t gpus_wanted_of_queue(const NodeJob& job) {
  if (job.settings.get("train.device") == "cpu") return 0;
  static const int64_t present = count_gpus();
  const std::vector<int64_t> named = job.gpus();
  if (present == 0 && named.empty() && job.settings.get("train.device") == "auto") return 0;
  if (!named.empty() && std::ranges::max(named) >= present) {
    job.settings.refuse("train.gpus", cat("names GPU ", std::ranges::max(named), ", but this machine has ",
                                          counted(present, "GPU"), ". `calotype doctor` lists them"));
  }
  refuse_if(job.ranks() > present,
            cat("The job needs ", counted(job.ranks(), "GPU"), ", but this machine has ", present,
                ", so its turn would never come. Ask for fewer, or train on the CPU with --ranks and "
                "train.device=cpu."));
  return job.ranks();
}

}  // namespace

NodeJob NodeJob::load(const fs::path& config, const std::vector<std::string>& overrides,
                      const Catalog& catalog, const NodePlace& node) {
  return {config, overrides, load_config(config, overrides, catalog), node};
}

int64_t NodeJob::ranks() const {
  const Json& given = settings.get("parallel.ranks");
  return given.is_null() ? std::max<int64_t>(std::ssize(gpus()), 1) : given.get<int64_t>();
}

WorkerRequest NodeJob::request() const {
  return WorkerRequest("train").add("config", config).add_all("set", overrides);
}

std::string NodeJob::frozen_config() const {
  Settings given = settings;
  for (const Field& field : settings.schema().fields) {
    if (!settings.was_given(field.key) && field.key != "train.name") given.resolve(field.key, nullptr);
  }
  return given.to_yaml();
}

LaunchPlan plan_launch(const LaunchOptions& options, const Catalog& catalog) {
  LaunchPlan plan{options, options.route.value_or(Route::Here), {}, RankPlace::from_environment()};
  check_flags(options, plan.route, plan.outer);
  check_config_file(options.config);
  NodePlace node{options.node_rank.value_or(0), options.nodes.value_or(1)};
  if (options.master) std::tie(node.address, node.port) = parse_master(*options.master);
  NodeJob& job = plan.job = NodeJob::load(options.config, overrides_with_flags(options), catalog, node);

  if (std::vector<int64_t> gpus = job.gpus();
      options.ranks && !options.gpus && std::ssize(gpus) > job.ranks()) {
    gpus.resize(job.ranks());
    job = with_overrides(job, {"train.gpus=" + to_json_text(gpus)});
  }
  if (plan.route == Route::Slurm) {
    const std::string device = job.settings.get("train.device");
    if (device == "cuda" || (device == "auto" && !job.gpus().empty())) plan.gpus_wanted = job.ranks();
    job = with_overrides(job, {cat("parallel.ranks=", job.ranks()), "train.gpus="});
    if (plan.gpus_wanted > 0) job = with_overrides(job, {"train.device=cuda"});
  }
  if (plan.outer.size == 1) check_gpus(job);
  if (plan.route == Route::Queue) plan.gpus_wanted = gpus_wanted_of_queue(job);
  const bool is_leader = plan.outer.is_leader() && node.rank == 0;
  check_paths(job.settings, options.run, is_leader);
  return plan;
}

LaunchOptions options_to_resume(const RunFolder& run, LaunchOptions typed, const Catalog& catalog) {
  typed.config = run.config_file();
  typed.run = run.path();
  std::vector<std::string> unsettled;  // what config.yaml holds only as a result of the last launch
  const std::optional<LaunchRecord> last = LaunchRecord::read(run);
  if (last && last->via == "queue" && !last->names_gpus) {
    const int64_t ranks = NodeJob::load(typed.config, {}, catalog).ranks();
    unsettled = {"train.gpus=", cat("parallel.ranks=", ranks)};
  }
  if (last && !typed.route && typed.detach && !typed.master)
    typed.route = last->via == "slurm" ? Route::Slurm : Route::Queue;
  if (last && last->via == "slurm" && typed.route == Route::Slurm) {
    if (!typed.nodes) typed.nodes = last->nodes;
    if (typed.slurm.partition.empty()) typed.slurm.partition = last->partition;
    if (typed.slurm.time.empty()) typed.slurm.time = last->time;
    if (typed.slurm.sbatch.empty()) typed.slurm.sbatch = last->sbatch;
  }
  const NodeJob before = NodeJob::load(typed.config, {}, catalog);
  const NodeJob after = NodeJob::load(typed.config, overrides_with_flags(typed), catalog);
  const int64_t threads = after.settings.get("train.threads");
  if (after.ranks() > before.ranks() && threads > 1 && threads * after.ranks() > cpu_facts().cores)
    unsettled.emplace_back("train.threads=0");
  typed.overrides.insert(typed.overrides.begin(), unsettled.begin(), unsettled.end());
  return typed;
}

std::pair<std::string, int> parse_master(const std::string& typed) {
  const size_t colon = typed.rfind(':');
  std::string host = typed.substr(0, colon);
  const std::string port = colon == std::string::npos ? "" : typed.substr(colon + 1);
  const bool is_bracketed = host.starts_with('[') && host.ends_with(']');
  if (is_bracketed) host = host.substr(1, host.size() - 2);
  const bool is_number =
      !port.empty() && port.size() <= 5 && port.find_first_not_of("0123456789") == std::string::npos;
  if (host.empty() || (!is_bracketed && host.find(':') != std::string::npos) || !is_number ||
      std::stoi(port) < 1 || std::stoi(port) > 65535) {
    throw InputError(cat("--master must be node 0's address and a port, such as 10.0.0.1:29500, but is '",
                         printable(typed), "'."));
  }
  return {host, std::stoi(port)};
}

}  // namespace calotype
