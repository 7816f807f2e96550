#pragma once

#include <vector>

#include "core/curves/run_history.h"
#include "ui/widgets/plot_card.h"

class QCPBars;

namespace calotype::ui {

/// The mean loss or accuracy of the latest steps, as one bar for each bin. The bars share an axis from 0
/// to 1.
class BinPlot : public PlotCard {
  Q_OBJECT

 public:
  const std::vector<LossBin>& bins() const { return bins_; }

 protected:
  static constexpr size_t kStepsAveraged = 50;

  explicit BinPlot(const QString& title);

  void drawBins(std::vector<LossBin> bins, const RunHistory& history);
  void setTicks(const QMap<double, QString>& labels);
  /// For the bubble: which bin it is, and what it holds if it is not empty.
  virtual QString binName(size_t bin) const = 0;
  virtual QString binFigures(size_t bin) const = 0;
  QString lossFigures(size_t bin, const QString& countName) const;
  void hover(std::optional<QPointF> position) override;

 private:
  QCPBars* bars_;
  std::vector<LossBin> bins_;
};

}  // namespace calotype::ui
