#pragma once

#include <string>
#include <vector>

#include "core/run/status.h"

// Runs' curves as CSV files (docs/curves.md), which appear whole or not at all.
namespace calotype {

/// A name for each run that tells it from the others: its own, or else its folder's, or else its path.
std::vector<std::string> distinct_names(const std::vector<RunStatus>& runs);
std::vector<std::string> distinct_names(const std::vector<RunFolder>& runs);

struct CsvSummary {
  std::vector<std::string> columns;
  int64_t rows = 0;
};

/// A row for each step of each run, with the named metrics or else all. Throws InputError for a metric that
/// no run reports.
CsvSummary write_curves_csv(const std::vector<RunFolder>& runs, const fs::path& file,
                            const std::vector<std::string>& metrics = {});

/// A row for each noise level of each column of each run's heat map.
CsvSummary write_heat_map_csv(const std::vector<RunFolder>& runs, const fs::path& file);

}  // namespace calotype
