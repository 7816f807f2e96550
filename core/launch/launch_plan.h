#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/family_spec.h"
#include "core/launch/rank_place.h"
#include "core/launch/worker_request.h"
#include "core/run/run_folder.h"

// From what the user asks for to a launch that has been checked. Nothing here starts or writes anything.
namespace calotype {

enum class Route { Here, Queue, Slurm };

struct SlurmOptions {
  std::string partition;
  std::string time;
  std::vector<std::string> sbatch;  ///< further options, as they are
};

/// The flags of `calotype train`.
struct LaunchOptions {
  fs::path config;
  std::vector<std::string> overrides;
  std::optional<fs::path> run;  ///< a new folder in runs_home() if unset
  bool detach = false;
  std::optional<std::string> gpus;
  std::optional<int64_t> ranks;
  std::optional<int64_t> gpus_per_node;
  std::optional<int64_t> nodes;
  std::optional<int64_t> node_rank;
  std::optional<std::string> master;
  std::optional<Route> route;
  SlurmOptions slurm;
};

/// One machine among a job's. Node 0 listens at the address for the others.
struct NodePlace {
  int64_t rank = 0;
  int64_t count = 1;
  std::string address;
  int port = 0;
};

/// What one machine runs.
struct NodeJob {
  fs::path config;
  std::vector<std::string> overrides;
  Settings settings;  ///< that those two came to
  NodePlace node;

  /// Throws InputError.
  static NodeJob load(const fs::path& config, const std::vector<std::string>& overrides,
                      const Catalog& catalog, const NodePlace& node = {});
  std::vector<int64_t> gpus() const { return settings.get("train.gpus"); }
  int64_t ranks() const;
  double timeout() const { return settings.get("parallel.timeout"); }
  int64_t restarts() const { return settings.get("parallel.restarts"); }
  /// For one of its ranks.
  WorkerRequest request() const;
  /// A config that gives the same keys from any folder, whatever becomes of the user's file.
  std::string frozen_config() const;
};

struct LaunchPlan {
  LaunchOptions options;
  Route route = Route::Here;
  NodeJob job;
  RankPlace outer;          ///< this process's place, if torchrun or srun started it
  int64_t gpus_wanted = 0;  ///< on each node, of the queue or of Slurm
};

/// Throws InputError.
LaunchPlan plan_launch(const LaunchOptions& options, const Catalog& catalog);

/// Completes the flags of `calotype resume` with the run's config, and with where it went the last time.
LaunchOptions options_to_resume(const RunFolder& run, LaunchOptions typed, const Catalog& catalog);

/// Throws InputError unless it reads "host:port" or "[IPv6 address]:port".
std::pair<std::string, int> parse_master(const std::string& typed);

}  // namespace calotype
