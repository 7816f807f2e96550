#pragma once

#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/data/batch_plan.h"

namespace calotype {

/// What a user should know of the data before training on it, a sentence or two each.
std::vector<std::string> data_warnings(const Views& views);

/// The data's part of `calotype check --json`: counts, sources, buckets and every skipped file.
Json summarise_data(const Views& views, const BatchPlan& plan);

}  // namespace calotype
