#pragma once

#include <functional>

#include "ui/models/run_history.h"
#include "ui/widgets/plot_card.h"

class QCPGraph;
class QCPItemStraightLine;
class QCPItemTracer;

namespace calotype::ui {

struct MetricSpec {
  std::string name;  ///< in the events
  QString title;
  std::function<QString(double)> format;
  bool isNoisy = false;   ///< takes smoothing
  bool takesLog = false;  ///< takes the log axis; otherwise its axis starts at zero
  Mean mean = Mean::Arithmetic;
};

/// What the plots of a run share.
struct PlotView {
  double from = 0;
  double to = 1;
  double smoothing = 0;
  bool isLog = false;

  bool operator==(const PlotView&) const = default;
};

/// One metric against the step: raw and smoothed, with validation, abandoned tails and skipped steps. Only a
/// few points a pixel are handed to the plot, however long the run.
class MetricPlot : public PlotCard {
  Q_OBJECT

 public:
  MetricPlot(const RunHistory* history, MetricSpec spec);

  void draw(const PlotView& view);
  /// For when the history has been replaced.
  void forget();
  /// Reads the value at a step, or with nothing the newest.
  void setCursorStep(std::optional<double> step);

  const PlotView& view() const { return view_; }
  /// What was last drawn: the main line, and the abandoned tails in view.
  const Curve& line() const { return line_; }
  const std::vector<Curve>& tails() const { return tails_; }

 signals:
  void hovered(std::optional<double> step);
  /// The user zoomed or panned.
  void rangeAsked(double from, double to);
  void resetAsked();

 protected:
  void hover(std::optional<QPointF> position) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  Curve visiblePart(const Curve& curve) const;
  QCPGraph* addLine(const Curve& curve, const QPen& pen);
  void markSkippedSteps();
  void fitValues(const std::vector<Curve>& curves);
  QString describe(size_t point) const;
  void placeCursor();

  const RunHistory* history_;
  MetricSpec spec_;
  PlotView view_;
  SmoothedCurve smoothed_;
  int rewinds_ = -1;
  Curve line_;
  std::vector<Curve> tails_;
  QLabel* legend_;
  QCPItemStraightLine* cursorLine_;
  QCPItemTracer* cursorDot_;
  std::optional<double> cursorStep_;
  std::optional<double> grabbedStep_;  ///< while dragging
  bool isHovered_ = false;
};

}  // namespace calotype::ui
