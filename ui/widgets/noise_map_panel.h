#pragma once

#include <QGridLayout>

#include "ui/widgets/noise_map_plot.h"
#include "ui/widgets/plot_controls.h"

namespace calotype::ui {

/// The heat maps of some runs, on one colour scale.
class NoiseMapPanel : public QWidget {
 public:
  explicit NoiseMapPanel(PlotControls* controls);

  /// Each history, with the title of its map.
  void setRuns(const std::vector<std::pair<const RunHistory*, QString>>& runs);

 private:
  void draw();

  PlotControls* controls_;
  QGridLayout* grid_;
  std::vector<NoiseMapPlot*> plots_;
};

}  // namespace calotype::ui
