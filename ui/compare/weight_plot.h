#pragma once

#include "core/compare/grid.h"
#include "ui/widgets/plot_card.h"
#include "ui/widgets/row_table.h"

class QCPItemStraightLine;

namespace calotype::ui {

/// A line for each column over the layers, and a table that names the lines. The mouse and the arrow keys
/// choose a layer to read.
class WeightPlot : public PlotCard {
  Q_OBJECT

 public:
  WeightPlot();

  /// `absence` says why there may be no columns.
  void setChange(const WeightChange& change, const QString& absence);

 protected:
  void hover(std::optional<QPointF> position) override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void drawLines();
  void labelLayers();
  void chooseLayer(int layer);

  WeightChange change_;
  RowTable* table_;
  QCPItemStraightLine* cursor_;
  int layer_ = 0;
};

}  // namespace calotype::ui
