#pragma once

#include "ui/widgets/bin_plot.h"

class QCPGraph;

namespace calotype::ui {

/// The accuracy of the latest steps by the share of true digits, under a line for copying the input.
class SharePlot : public BinPlot {
  Q_OBJECT

 public:
  SharePlot();

  void draw(const RunHistory& history);
  const std::vector<LossBin>& copying() const { return copying_; }

 protected:
  QString binName(size_t bin) const override;
  QString binFigures(size_t bin) const override;

 private:
  QCPGraph* baseline_;
  std::vector<LossBin> copying_;  ///< as many as bins()
};

}  // namespace calotype::ui
