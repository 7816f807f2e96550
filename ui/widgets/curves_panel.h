#pragma once

#include <QGridLayout>

#include <vector>

#include "ui/widgets/frame_plot.h"
#include "ui/widgets/metric_plot.h"
#include "ui/widgets/noise_plot.h"
#include "ui/widgets/plot_controls.h"
#include "ui/widgets/share_plot.h"

namespace calotype::ui {

/// A run's plots, which share the zoom and the cursor of `controls`.
class CurvesPanel : public QWidget {
  Q_OBJECT

 public:
  CurvesPanel(const RunHistory* history, PlotControls* controls);

  /// The history has been replaced.
  void forget();

 private:
  struct Drawn {
    double from = 0;
    double to = 0;
    size_t steps = 0;
    int64_t rewinds = 0;
  };

  MetricPlot* addPlot(MetricSpec spec);
  void showReportedPlots();
  void draw();

  const RunHistory* history_;
  PlotControls* controls_;
  std::vector<MetricPlot*> plots_;
  std::vector<std::pair<MetricPlot*, std::string>> optional_;  ///< each with its OptionalPlot::onlyWith
  NoisePlot* noise_;
  FramePlot* frames_;
  SharePlot* shares_;
  QWidget* extras_;  ///< a row of the plots that only some runs have
  QGridLayout* grid_;
  Drawn drawn_;
};

}  // namespace calotype::ui
