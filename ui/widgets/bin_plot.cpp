#include "ui/widgets/bin_plot.h"

#include <qcustomplot.h>

#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kNarrowestWithSpan = 205;

}  // namespace

BinPlot::BinPlot(const QString& title) : PlotCard(title), bars_(new QCPBars(plot().xAxis, plot().yAxis)) {
  plot().xAxis->setRange(0, 1);
  plot().yAxis->ticker()->setTickCount(3);
  bars_->setPen(Qt::NoPen);
}

void BinPlot::setTicks(const QMap<double, QString>& labels) {
  const auto ticker = QSharedPointer<QCPAxisTickerText>::create();
  ticker->setTicks(labels);
  plot().xAxis->setTicker(ticker);
}

void BinPlot::drawBins(std::vector<LossBin> bins, const RunHistory& history) {
  bins_ = std::move(bins);
  const double width = 1.0 / std::max(1.0, static_cast<double>(bins_.size()));
  double lowest = 0;
  double highest = 0;
  bars_->data()->clear();
  for (size_t bin = 0; bin < bins_.size(); ++bin) {
    if (bins_[bin].count == 0) continue;
    const double mean = bins_[bin].sum / bins_[bin].count;
    bars_->addData((static_cast<double>(bin) + 0.5) * width, mean);
    lowest = std::min(lowest, mean);
    highest = std::max(highest, mean);
  }
  bars_->setWidth(0.78 * width);
  bars_->setBrush(themeColor("accent", 0.8));
  plot().yAxis->setRange(1.08 * lowest, highest > lowest ? 1.08 * highest : 1);
  const size_t steps = std::min(kStepsAveraged, history.metric("loss").curve.size());
  const bool showsSpan = !bins_.empty() && size().width() >= kNarrowestWithSpan;
  setReading(!showsSpan ? QString() : steps == 1 ? tr("last step") : tr("last %1 steps").arg(steps));
  setEmptyNote(!bins_.empty() ? QString()
               : steps == 0   ? tr("No steps yet")
                              : tr("This method does not report it"));
  replot();
}

QString BinPlot::lossFigures(size_t bin, const QString& countName) const {
  const auto [sum, count] = bins_[bin];
  return tr("Loss: %1\n%2: %3").arg(formatNumber(sum / count), countName, formatNumber(count));
}

void BinPlot::hover(std::optional<QPointF> position) {
  const auto count = static_cast<double>(bins_.size());
  const double at = position ? std::floor(plot().xAxis->pixelToCoord(position->x()) * count) : -1;
  QString text;
  if (at >= 0 && at < count) {
    const auto bin = static_cast<size_t>(at);
    text = binName(bin) + '\n' + (bins_[bin].count == 0 ? tr("No samples") : binFigures(bin));
  }
  setBubble(text, position.value_or(QPointF()).x());
  replotOverlay();
}

}  // namespace calotype::ui
