#pragma once

#include <string>
#include <vector>

#include "core/launch/launch_plan.h"

namespace calotype {

struct SweepRun {
  std::vector<std::string> values;  ///< "key=value", one for each key that varies
  LaunchPlan plan;
};

/// Every combination of lists such as "optimizer.learning_rate=1e-4,3e-4"; the last list changes fastest.
/// Values are YAML, so a list stands in brackets and a comma in quotes. Throws InputError.
std::vector<std::vector<std::string>> combinations(const std::vector<std::string>& lists);

/// A checked launch for each combination, named after its values. With a `parent` they get numbered folders
/// in it. Throws InputError, naming the combination, if any is unfit.
std::vector<SweepRun> plan_sweep(const LaunchOptions& common, const std::vector<std::string>& lists,
                                 const std::optional<fs::path>& parent, const Catalog& catalog);

}  // namespace calotype
