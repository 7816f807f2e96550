#pragma once

#include <QString>

#include <string>
#include <vector>

#include "core/curves/run_history.h"

namespace calotype::ui {

/// One of the curves that share a metric's plot, such as `loss_high` on that of `loss`.
struct MetricPart {
  std::string name;  ///< in the events
  QString label;     ///< empty for the metric itself
  int place = 0;     ///< in its group, whether or not the others have been reported

  bool operator==(const MetricPart&) const = default;
};

inline constexpr int kMostParts = 3;

/// The reported halves of a pair such as NAME_high and NAME_low, or else the metric itself. NAME_images and
/// NAME_videos join it once a run has both.
std::vector<MetricPart> partsOf(const RunHistory& history, const std::string& name);

/// "high noise" for "high". Other words are their own label.
QString partLabel(const std::string& word);

}  // namespace calotype::ui
