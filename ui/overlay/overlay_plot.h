#pragma once

#include "ui/overlay/overlaid_runs.h"
#include "ui/widgets/range_plot.h"

namespace calotype::ui {

/// One metric of several runs, under a legend of their values at the cursor.
class OverlayPlot : public RangePlot {
  Q_OBJECT

 public:
  struct Trace {
    const OverlaidRun* run = nullptr;
    SmoothedSeries smoothed;
    int rewinds = -1;  ///< of the history that was smoothed
    Curve line;
    QString value;  ///< in the legend
  };

  explicit OverlayPlot(const OverlaidRuns* runs);

  void draw(const std::string& metric, const PlotView& shared);
  const std::vector<Trace>& traces() const { return traces_; }

 protected:
  void placeCursor() override;
  void paintWithCursor(QPainter& painter) const override;

 private:
  void takeRuns();
  QString format(double value) const;
  QString emptyNote() const;
  const StepSeries& strongSeries(const Trace& trace) const;
  void layOutLegend();

  const OverlaidRuns* runs_;
  std::string metric_;
  std::vector<Trace> traces_;
  int legendColumns_ = 1;
  int legendPitch_ = 0;
};

}  // namespace calotype::ui
