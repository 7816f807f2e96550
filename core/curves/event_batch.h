#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/curves/run_event.h"

namespace calotype {

/// The events of a stretch of the file: its steps as the rows of a table, and the few others between them.
struct EventBatch {
  struct MetricColumn {
    std::string name;
    std::vector<double> values;  ///< NaN for a row without it. It ends at the last row that has it.
  };
  struct BinColumn {
    std::vector<LossBin> bins;  ///< of the rows, end to end
    std::vector<size_t> edges{0};

    std::span<const LossBin> row(size_t at) const {
      return std::span(bins).subspan(edges[at], edges[at + 1] - edges[at]);
    }
  };
  struct OtherEvent {
    size_t rows_before = 0;
    RunEvent event;
  };

  std::vector<int64_t> steps;
  std::vector<double> times;
  std::vector<double> samples_seen;
  std::vector<MetricColumn> metrics;
  std::array<BinColumn, kBinKinds> bins;
  std::vector<OtherEvent> others;

  void add(const RunEvent& event);
};

}  // namespace calotype
