#pragma once

#include <vector>

#include "ui/widgets/metric_plot.h"

namespace calotype::ui {

/// A plot that a run gets by reporting its metric.
struct OptionalPlot {
  enum class Place { UnderLoss, BesideGradient };

  MetricSpec spec;
  QString help;
  Place place = Place::UnderLoss;
  std::string onlyWith;  ///< another metric that the run must report too
};

/// From left to right.
std::vector<OptionalPlot> optionalPlots();

}  // namespace calotype::ui
