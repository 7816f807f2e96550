#include "core/launch/launcher.h"

#include <unistd.h>

#include <iostream>
#include <thread>

#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/launch/nodes.h"
#include "core/launch/queue.h"
#include "core/launch/removal_watch.h"
#include "core/launch/slurm.h"
#include "core/launch/supervisor.h"
#include "core/run/stop_signals.h"

namespace calotype {
namespace {

constexpr double kTurnSeconds = 0.25;
constexpr double kLongestTurnSeconds = 20;

Launched run_or_detach(bool is_detached, const fs::path& place, const std::function<int(Caller&)>& body) {
  if (is_detached) {
    const int status = detach(body);
    return {status, status == kExitDone ? std::optional(place) : std::nullopt};
  }
  Caller caller = Caller::in_foreground();
  return {body(caller)};
}

Launched launch_other_node(const LaunchPlan& plan) {
  const fs::path output =
      user_data_folder() / "nodes" /
      cat(format_local_time(unix_time(), "%Y%m%d-%H%M%S-"), host_name(), "-", ::getpid(), ".txt");
  if (plan.options.detach) create_folders(output.parent_path());
  return run_or_detach(plan.options.detach, output, [&](Caller& caller) {
    caller.release(output);
    return follow_first_node(plan.job);
  });
}

/// Returns false if the run was stopped first.
bool wait_for_turn(QueuePlace& place, const RunClaim& claim, Caller& caller) {
  while (!place.try_to_start()) {
    claim.mark(RunState::Queued, place.reason());
    if (caller.waits()) std::cerr << place.reason() << "\n";
    caller.release(claim.run().output_file());
    // Those far back look seldom, or a long queue would keep the machine busy.
    const double pause =
        std::min(kTurnSeconds * static_cast<double>(1 + place.waiting_ahead()), kLongestTurnSeconds);
    for (const Stopwatch wait; wait.seconds() < pause;
         std::this_thread::sleep_for(std::chrono::milliseconds(125))) {
      if (stop_was_signalled() || claim.is_asked_to_stop()) return false;
    }
  }
  return true;
}

int run_from_queue(const LaunchPlan& plan, const RunClaim& claim, Caller& caller, const Catalog& catalog) {
  catch_stop_signals();
  const RunFolder& run = claim.run();
  exit_if_run_is_removed(run);
  std::optional<QueuePlace> place;
  std::optional<NodeJob> job;
  try {
    const std::vector<int64_t> named = plan.gpus_wanted > 0 ? plan.job.gpus() : std::vector<int64_t>();
    write_file_atomically(run.launch_config(), plan.job.frozen_config());
    LaunchRecord{.via = "queue", .names_gpus = !named.empty()}.write(run);
    place.emplace(QueueEntry{run.path(), plan.gpus_wanted, named});
    if (!wait_for_turn(*place, claim, caller)) {
      place.reset();
      claim.mark(RunState::Stopped, "Taken out of the queue before its turn.");
      claim.confirm_stop();
      return kExitDone;
    }
    std::vector<std::string> given;
    if (plan.gpus_wanted > 0)
      given = {"train.device=cuda", "train.gpus=" + to_json_text(place->entry().gpus)};
    job = NodeJob::load(run.launch_config(), given, catalog);
  } catch (const std::exception& error) {
    if (caller.is_present()) {
      claim.withdraw();
      throw;
    }
    claim.record(RunState::Failed, error.what());
    return kExitFailure;
  }
  claim.mark(RunState::Running, "Starting");
  caller.release(run.output_file());
  return supervise(*job, claim, caller);
}

}  // namespace

Launched launch(const LaunchPlan& plan, const Catalog& catalog) {
  const NodeJob& job = plan.job;
  // Until somebody is ready for them, or the folder could be left half made.
  if (plan.route == Route::Here && !plan.options.detach) hold_stop_signals();
  if (!plan.outer.is_leader()) job.request().become_worker();
  if (job.node.rank > 0) return launch_other_node(plan);

  const RunClaim claim = RunClaim::make(plan.options.run, job.settings);
  const fs::path& folder = claim.run().path();
  if (plan.route == Route::Slurm) {
    const std::string id = submit_to_slurm(plan, claim);
    std::cerr << "Submitted Slurm job " << id << ": " << counted(job.node.count, "node") << " with "
              << (plan.gpus_wanted > 0 ? counted(plan.gpus_wanted, "GPU") : "no GPU (see --gpus-per-node)")
              << (job.node.count > 1 ? " each.\n" : ".\n");
    return {kExitDone, folder};
  }
  if (plan.route == Route::Queue)
    return run_or_detach(true, folder,
                         [&](Caller& caller) { return run_from_queue(plan, claim, caller, catalog); });

  const bool is_supervised =
      plan.outer.size == 1 && (job.ranks() > 1 || job.node.count > 1 || job.restarts() > 0);
  return run_or_detach(plan.options.detach, folder, [&](Caller& caller) {
    if (is_supervised) return supervise(job, claim, caller);
    WorkerRequest request = job.request();
    claim.hand_over(request, false);
    if (caller.waits()) request.add("ready", kept_across_exec(caller.descriptor()));
    request.become_worker();
  });
}

}  // namespace calotype
