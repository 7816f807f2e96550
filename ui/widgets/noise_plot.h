#pragma once

#include <vector>

#include "ui/models/run_history.h"
#include "ui/widgets/plot_card.h"

class QCPBars;

namespace calotype::ui {

/// The mean loss of the latest steps, in bins of noise level.
class NoisePlot : public PlotCard {
  Q_OBJECT

 public:
  NoisePlot();

  void draw(const RunHistory& history);
  const std::vector<NoiseBin>& bins() const { return bins_; }

 protected:
  void hover(std::optional<QPointF> position) override;

 private:
  QCPBars* bars_;
  std::vector<NoiseBin> bins_;
};

}  // namespace calotype::ui
