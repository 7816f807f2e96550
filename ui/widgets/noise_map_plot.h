#pragma once

#include "ui/widgets/range_plot.h"

namespace calotype::ui {

/// The values at the ends of a colour ramp.
struct HeatScale {
  double low = 0;
  double high = 1;
  bool isLog = false;

  /// Spans all but the outliers. It is logarithmic if that is wanted and what it spans is positive.
  static HeatScale covering(std::vector<double> values, bool wantsLog);
  double shareOf(double value) const;
  double valueAt(double share) const;
};

/// A run's loss as colours, by noise level against training.
class NoiseMapPlot : public RangePlot {
  Q_OBJECT

 public:
  struct Cell {
    double from = 0;  ///< along the axis
    double to = 0;
    double lowNoise = 0;
    double highNoise = 0;
    int64_t firstStep = 0;
    int64_t lastStep = 0;
    LossBin loss;
    double ofStart = 0;  ///< 1 at the level's first loss, and 0 once it has fallen by the size of that
  };

  NoiseMapPlot(const RunHistory* history, const QString& title);

  /// Pools the steps in view into cells, and returns the values that they are coloured by.
  std::vector<double> pool(const PlotView& view);
  void draw(const HeatScale& scale);
  const RunHistory* history() const { return history_; }
  const std::vector<Cell>& cells() const { return cells_; }
  const HeatScale& scale() const { return scale_; }

 protected:
  void placeCursor() override;
  void paintUnderLines(QPainter& painter) const override;

 private:
  double valueOf(const Cell& cell) const { return view().isRelative ? cell.ofStart : cell.loss.mean(); }
  void paintScale(QPainter& painter) const;

  const RunHistory* history_;
  std::vector<Cell> cells_;
  HeatScale scale_;
};

}  // namespace calotype::ui
