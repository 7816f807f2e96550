#pragma once

#include <array>
#include <functional>

#include "ui/models/metric_parts.h"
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
  bool fitsValues = false;  ///< its axis need not start at zero, though it takes no log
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
/// few points a pixel are handed to the plot, however long the run. A metric with parts shows those instead.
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
  /// Whether the run has reported the metric or a part of it.
  bool isReported() const;
  size_t partCount() const { return partsOf(*history_, spec_.name).size(); }
  /// What was last drawn: the main line of each part, the validation curves and the abandoned tails in view.
  const Curve& line(size_t part = 0) const { return traces_.at(part).line; }
  const std::vector<Curve>& validations() const { return validations_; }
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
  struct Trace {
    MetricPart part;
    SmoothedCurve smoothed;
    Curve line;
  };

  bool hasParts() const { return !traces_.front().part.label.isEmpty(); }
  Curve visiblePart(const Curve& curve) const;
  QCPGraph* addLine(const Curve& curve, const QPen& pen);
  void drawTails();
  /// Returns the raw curves in view.
  std::vector<Curve> drawTraces();
  void drawValidation();
  void showLegend();
  void markSkippedSteps();
  void fitValues(const std::vector<Curve>& curves);
  QString describe(const Trace& trace, size_t point) const;
  void placeCursor();

  const RunHistory* history_;
  MetricSpec spec_;
  PlotView view_;
  std::vector<Trace> traces_;  ///< never empty
  int rewinds_ = -1;
  std::vector<Curve> validations_;
  bool validatesParts_ = false;
  std::vector<Curve> tails_;
  QCPItemStraightLine* cursorLine_;
  std::array<QCPItemTracer*, kMostParts> cursorDots_;
  std::optional<double> cursorStep_;
  std::optional<double> grabbedStep_;  ///< while dragging
  bool isHovered_ = false;
};

}  // namespace calotype::ui
