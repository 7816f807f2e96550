#pragma once

#include "ui/widgets/bin_plot.h"

namespace calotype::ui {

/// The mean loss of the latest steps, in bins of noise level.
class NoisePlot : public BinPlot {
  Q_OBJECT

 public:
  NoisePlot();

  void draw(const RunHistory& history);

 protected:
  QString binName(size_t bin) const override;
  QString binFigures(size_t bin) const override { return lossFigures(bin, tr("Samples")); }
};

}  // namespace calotype::ui
