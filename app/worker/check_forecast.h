#pragma once

#include "core/train/job.h"

// The parts of `calotype check` that --no-download and --time add.
namespace calotype {

/// The hub's models that the settings name and the cache lacks: `key`, `name`, and `bytes` or null.
Json pending_downloads(const Settings& settings);

/// What can be told of a run without its model: the data's part of the report, its warnings, and `steps`.
Json report_without_model(const Settings& settings, const ReportProgress& progress);

/// Loads the job, fills its caches and trains a few steps, which are thrown away. Returns their median time.
double measure_step_seconds(Job& job, const ReportProgress& progress);

}  // namespace calotype
