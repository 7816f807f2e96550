#pragma once

#include <vector>

#include "ui/widgets/plot_card.h"

class QCPGraph;
class QCPItemStraightLine;
class QCPItemTracer;

namespace calotype::ui {

/// How unsure the network was at each step of refining a sample, with a cursor at the step shown.
class EntropyPlot : public PlotCard {
  Q_OBJECT

 public:
  EntropyPlot();

  /// The axis runs to `lastStep`, which other samples may have needed.
  void present(const std::vector<double>& entropies, int64_t lastStep);
  void showStep(int64_t step);

 protected:
  void hover(std::optional<QPointF> position) override;

 private:
  void draw();

  std::vector<double> entropies_;
  int64_t step_ = 0;
  QCPGraph* line_;
  QCPItemStraightLine* cursorLine_;
  QCPItemTracer* cursorDot_;
};

}  // namespace calotype::ui
