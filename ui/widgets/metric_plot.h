#pragma once

#include <functional>

#include "ui/models/metric_parts.h"
#include "ui/widgets/range_plot.h"

namespace calotype::ui {

struct MetricSpec {
  std::string name;  ///< in the events
  QString title;
  std::function<QString(double)> format;
  bool isNoisy = false;   ///< takes smoothing
  bool takesLog = false;  ///< takes the log axis; otherwise its axis starts at zero
  MeanKind mean = MeanKind::Arithmetic;
  bool fitsValues = false;  ///< its axis need not start at zero, though it takes no log
};

/// One metric against the step: raw and smoothed, with validation, abandoned tails and skipped steps. Only a
/// few points a pixel are handed to the plot, however long the run. A metric with parts shows those instead.
class MetricPlot : public RangePlot {
  Q_OBJECT

 public:
  MetricPlot(const RunHistory* history, MetricSpec spec);

  void draw(const PlotView& shared);
  /// For when the history has been replaced.
  void forget();

  /// Whether the run has reported the metric or a part of it.
  bool isReported() const;
  size_t partCount() const { return partsOf(*history_, spec_.name).size(); }
  /// What was last drawn: the main and the pale line of each part, the validation curves and the abandoned
  /// tails in view.
  const Curve& line(size_t part = 0) const { return traces_.at(part).line; }
  const Curve& rawLine(size_t part = 0) const { return traces_.at(part).raw; }
  const std::vector<Curve>& validations() const { return validations_; }
  const std::vector<Curve>& tails() const { return tails_; }

 protected:
  /// Reads the value at the cursor, or else the newest.
  void placeCursor() override;

 private:
  struct Trace {
    MetricPart part;
    SmoothedSeries smoothed;
    Curve raw;
    Curve line;
  };

  bool hasParts() const { return !traces_.front().part.label.isEmpty(); }
  void drawTails();
  void drawTraces();
  void drawValidation();
  void showLegend(bool refusesLog);
  void markSkippedSteps();
  QString describe(const Trace& trace, size_t point) const;

  const RunHistory* history_;
  MetricSpec spec_;
  std::vector<Trace> traces_;  ///< never empty
  int rewinds_ = -1;
  std::vector<Curve> validations_;
  bool validatesParts_ = false;
  std::vector<Curve> tails_;
};

}  // namespace calotype::ui
