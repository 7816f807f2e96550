#pragma once

#include <QGridLayout>
#include <QTimer>

#include <vector>

#include "ui/widgets/frame_plot.h"
#include "ui/widgets/metric_plot.h"
#include "ui/widgets/noise_plot.h"
#include "ui/widgets/share_plot.h"

namespace calotype::ui {

/// A run's plots, which share their zoom and cursor. New points wait for a timer, so a fast run costs no more
/// drawing than a slow one.
class CurvesPanel : public QWidget {
  Q_OBJECT

 public:
  explicit CurvesPanel(const RunHistory* history);

  /// Smoothing, log axis and zoom, for the page to place.
  QWidget* controls() const { return controls_; }
  /// The history has grown.
  void scheduleDraw();
  /// The history has been replaced.
  void restart();
  QVariantMap state() const;
  void restore(const QVariantMap& state);

 protected:
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;

 private:
  MetricPlot* addPlot(MetricSpec spec);
  double lastStep() const;
  void zoomTo(double from, double to);
  void showReportedPlots();
  void draw();

  const RunHistory* history_;
  std::vector<MetricPlot*> plots_;
  std::vector<std::pair<MetricPlot*, std::string>> optional_;  ///< each with its OptionalPlot::onlyWith
  NoisePlot* noise_;
  FramePlot* frames_;
  SharePlot* shares_;
  QWidget* extras_;  ///< a row of the plots that only some runs have
  QGridLayout* grid_;
  QSlider* smoothing_;
  QAction* logAxis_;
  QAction* resetZoom_;
  QWidget* controls_;
  std::optional<std::pair<double, double>> zoom_;
  QTimer timer_;
};

}  // namespace calotype::ui
