#pragma once

#include "core/launch/launch_plan.h"

namespace calotype {

struct Launched {
  int exit_status = 0;
  /// If the job goes on in the background: its run folder, or on a node other than 0 the file of its output.
  std::optional<fs::path> place;
};

/// In the foreground, a lone rank or one of another launcher's replaces this process, and the call never
/// returns; a supervised job returns when it has ended. Otherwise it returns once the job has started, has
/// been refused, or is waiting for its turn or its other nodes. Throws InputError.
Launched launch(const LaunchPlan& plan, const Catalog& catalog);

}  // namespace calotype
