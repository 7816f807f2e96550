#pragma once

#include <QString>

#include <string>
#include <vector>

#include "ui/models/run_history.h"

namespace calotype::ui {

/// One of the curves that share a metric's plot, such as `loss_high` on that of `loss`.
struct MetricPart {
  std::string name;  ///< in the events
  QString label;     ///< empty for the metric itself
  int place = 0;     ///< in its pair, whether or not the other has been reported

  bool operator==(const MetricPart&) const = default;
};

/// The reported halves of a pair such as NAME_high and NAME_low, or else the metric itself.
std::vector<MetricPart> partsOf(const RunHistory& history, const std::string& name);

/// "high noise" for "high". Other words are their own label.
QString partLabel(const std::string& word);

}  // namespace calotype::ui
