#pragma once

#include "core/launch/handover.h"
#include "core/launch/launch_plan.h"

// A run as a Slurm batch job, which starts one supervisor on each of its nodes.
namespace calotype {

/// Throws InputError with Slurm's own complaint, having undone the launch. Returns the job's number.
std::string submit_to_slurm(const LaunchPlan& plan, const RunClaim& claim);

/// What the job runs on each node. After a signal from Slurm the run is saved, and the job is queued again
/// unless it was cancelled. Returns the exit status.
int run_slurm_task(const RunFolder& run, const Catalog& catalog);

void cancel_if_waiting_in_slurm(const RunFolder& run);

/// The arguments of sbatch.
std::vector<std::string> sbatch_options(const LaunchPlan& plan, const RunFolder& run);

}  // namespace calotype
