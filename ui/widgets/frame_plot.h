#pragma once

#include "ui/widgets/bin_plot.h"

namespace calotype::ui {

/// The mean loss of the latest steps, for each latent frame of a clip.
class FramePlot : public BinPlot {
  Q_OBJECT

 public:
  FramePlot();

  void draw(const RunHistory& history);

 protected:
  QString binName(size_t bin) const override;
  QString binFigures(size_t bin) const override { return lossFigures(bin, tr("Steps")); }
};

}  // namespace calotype::ui
