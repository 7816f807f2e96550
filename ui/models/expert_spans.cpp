#include "ui/models/expert_spans.h"

#include <algorithm>

#include "ui/models/metric_parts.h"

namespace calotype::ui {
namespace {

double positionOfStep(const std::vector<TrajectoryFrame>& frames, int64_t step) {
  const auto next =
      std::ranges::find_if(frames, [&](const TrajectoryFrame& frame) { return frame.step >= step; });
  if (next == frames.begin()) return 0;
  const auto before = static_cast<double>(next - frames.begin() - 1);
  if (next == frames.end()) return before;
  const auto start = static_cast<double>((next - 1)->step);
  return before +
         (static_cast<double>(step) - start) / std::max(1.0, static_cast<double>(next->step) - start);
}

}  // namespace

std::vector<ExpertSpan> expertSpans(const PreviewIndex& index) {
  std::vector<ExpertTurn> turns = index.experts;
  std::ranges::stable_sort(turns, {}, &ExpertTurn::first_step);
  std::vector<ExpertSpan> spans;
  for (int place = 0; place < std::ssize(turns); ++place) {
    const double from = positionOfStep(index.frames, turns[place].first_step);
    const double to = place + 1 < std::ssize(turns)
                          ? positionOfStep(index.frames, turns[place + 1].first_step)
                          : static_cast<double>(index.frames.size()) - 1;
    if (to > from) spans.push_back({partLabel(turns[place].name), place, turns[place].first_step, from, to});
  }
  return spans;
}

}  // namespace calotype::ui
