#pragma once

#include "core/checkpoints/tensor_statistics.h"
#include "ui/widgets/plot_card.h"

class QCPBars;

namespace calotype::ui {

/// How many of a tensor's values fall in each bin.
class TensorHistogram : public PlotCard {
  Q_OBJECT

 public:
  TensorHistogram();

  void showStatistics(const QString& name, const TensorStatistics& statistics);
  /// In place of the bars.
  void showNote(const QString& note);
  /// Brings out the few values in the tails.
  void setLogarithmic(bool isLogarithmic);
  const std::vector<int64_t>& counts() const { return shown_.histogram; }

 protected:
  void hover(std::optional<QPointF> position) override;

 private:
  void draw();

  QCPBars* bars_;
  TensorStatistics shown_;
  bool isLogarithmic_ = false;
};

}  // namespace calotype::ui
