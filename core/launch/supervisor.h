#pragma once

#include "core/launch/detach.h"
#include "core/launch/handover.h"
#include "core/launch/launch_plan.h"

namespace calotype {

/// Runs a job's ranks, as its only or its first node, and starts them again as often as parallel.restarts
/// allows. Returns the exit status once the run says how it ended. If the job fails before it has begun while
/// the caller is still there, the launch is undone and the cause is thrown instead.
int supervise(const NodeJob& job, const RunClaim& claim, Caller& caller);

}  // namespace calotype
