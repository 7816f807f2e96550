#include "ui/widgets/share_plot.h"

#include <qcustomplot.h>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {

SharePlot::SharePlot() : BinPlot(tr("Accuracy by share")), baseline_(plot().addGraph()) {
  setToolTip(tr("By the share of true digits in the input. A bar above the line beats copying the input"));
  setTicks({{0.05, tr("noise")}, {0.5, tr("half true")}, {0.95, tr("clean")}});
  setPercentAxis();
  baseline_->setScatterStyle({QCPScatterStyle::ssDisc, 4});
}

void SharePlot::draw(const RunHistory& history) {
  drawBins(history.recent(kAccuracyByShare, kStepsAveraged), history);
  copying_ = history.recent(kCopyingByShare, kStepsAveraged);
  copying_.resize(bins().size());
  baseline_->data()->clear();
  for (size_t bin = 0; bin < copying_.size(); ++bin) {
    const auto [sum, count] = copying_[bin];
    const double middle = (static_cast<double>(bin) + 0.5) / static_cast<double>(copying_.size());
    if (count > 0) baseline_->addData(middle, sum / count);
  }
  baseline_->setPen(QPen(themeColor("text"), 1.3));
  plot().yAxis->setRange(0, 1.04);
  setLegend(legendEntry("text", "●", tr("copying")));
  setReading({});  // the legend has its room
}

QString SharePlot::binName(size_t bin) const {
  const auto edge = [this](size_t at) {
    return formatPercent(static_cast<double>(at) / static_cast<double>(bins().size()));
  };
  return tr("%1 to %2 true").arg(edge(bin), edge(bin + 1));
}

QString SharePlot::binFigures(size_t bin) const {
  const auto mean = [](const LossBin& totals) { return formatPercent(totals.sum / totals.count); };
  const QString accuracy = tr("Accuracy: %1").arg(mean(bins()[bin]));
  return copying_[bin].count > 0 ? accuracy + tr("\nCopying: %1").arg(mean(copying_[bin])) : accuracy;
}

}  // namespace calotype::ui
