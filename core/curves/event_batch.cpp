#include "core/curves/event_batch.h"

#include <algorithm>
#include <limits>

namespace calotype {

void EventBatch::add(const RunEvent& event) {
  const size_t row = steps.size();
  if (event.kind != RunEvent::Kind::Step) {
    others.push_back({row, event});
    return;
  }
  steps.push_back(event.step);
  times.push_back(event.time);
  samples_seen.push_back(event.samples_seen);
  auto column = metrics.begin();  // both are in order of name
  for (const auto& [name, value] : event.metrics) {
    if (column == metrics.end() || column->name != name) {
      column = std::ranges::lower_bound(metrics, name, {}, &MetricColumn::name);
      if (column == metrics.end() || column->name != name) column = metrics.insert(column, {name});
    }
    column->values.resize(row, std::numeric_limits<double>::quiet_NaN());
    column->values.push_back(value);
    ++column;
  }
  for (size_t kind = 0; kind < kBinKinds; ++kind) {
    std::vector<LossBin>& all = bins[kind].bins;
    if (!event.bins[kind].empty()) all.insert(all.end(), event.bins[kind].begin(), event.bins[kind].end());
    bins[kind].edges.push_back(all.size());
  }
}

}  // namespace calotype
