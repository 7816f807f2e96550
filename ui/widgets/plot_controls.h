#pragma once

#include <QElapsedTimer>
#include <QTimer>

#include "ui/widgets/range_plot.h"

namespace calotype::ui {

/// The view that a page's plots share, its buttons, and the clock of their drawing: news waits for it, so a
/// fast run costs no more drawing than a slow one.
class PlotControls : public QWidget {
  Q_OBJECT

 public:
  /// `extent` tells how far the runs reach along an axis.
  explicit PlotControls(std::function<double(CurveAxis)> extent);

  PlotView view() const;
  /// Shows all of it.
  void setAxis(CurveAxis axis);
  /// Offers what applies to heat maps in place of smoothing.
  void showForHeatMap(bool isHeatMap);
  /// Joins a plot to the shared zoom and cursor.
  void drive(RangePlot* plot);
  /// Calls `draw` while `panel` is visible: when it appears, when its size or the view changes, and on news.
  void drawWith(QWidget* panel, std::function<void()> draw);
  void scheduleDraw();
  void resetZoom();

  QVariantMap state() const;
  void restore(const QVariantMap& state);

 signals:
  void picked(double position);
  void exportAsked();
  void cursorMoved(std::optional<double> position);

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  double narrowest() const;
  double extent() const;
  void zoomTo(double from, double to);
  void draw();

  std::function<double(CurveAxis)> extent_;
  CurveAxis axis_ = CurveAxis::Step;
  ElidedLabel* smoothingLabel_;
  QSlider* smoothing_;
  QAction* relative_;
  QPushButton* relativeButton_;
  QAction* logAxis_;
  QAction* resetZoom_;
  std::optional<std::pair<double, double>> zoom_;
  std::vector<std::pair<QWidget*, std::function<void()>>> panels_;
  QTimer timer_;
  QElapsedTimer sinceDrawn_;
};

}  // namespace calotype::ui
