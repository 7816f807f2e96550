#pragma once

#include "app/worker/compare_plan.h"
#include "core/run/progress_bar.h"

namespace calotype {

/// Progress on standard error: for people, or a JSON object a line.
class CompareProgress {
 public:
  CompareProgress(const CompareGrid& grid, bool as_json);

  void loading(size_t column);
  void stepped(size_t row, size_t column, int64_t done, int64_t total);
  void finished(size_t row, size_t column);
  void measuring();

 private:
  void tell(const Json& event) const;

  const CompareGrid& grid_;
  bool as_json_;
  int64_t missing_;
  ProgressBar bar_;
};

/// Loads, one at a time, the models that have cells missing, and draws those into the cache.
void draw_missing_cells(ComparePlan& plan, CompareProgress& progress);

/// Every other set of weights against the first column's. With `only_cached`, no weights are read.
void measure_weight_change(ComparePlan& plan, CellCache& cache, bool only_cached, CompareProgress& progress);

}  // namespace calotype
