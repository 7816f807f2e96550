#include "ui/widgets/noise_plot.h"

#include <qcustomplot.h>

#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr size_t kNoiseStepsAveraged = 50;

}  // namespace

NoisePlot::NoisePlot() : PlotCard(tr("Loss by noise level")), bars_(new QCPBars(plot().xAxis, plot().yAxis)) {
  const auto levels = QSharedPointer<QCPAxisTickerText>::create();
  levels->addTicks({0.05, 0.5, 0.95}, {tr("clean"), "0.5", tr("noise")});
  plot().xAxis->setTicker(levels);
  plot().xAxis->setRange(0, 1);
  plot().yAxis->ticker()->setTickCount(3);
  bars_->setPen(Qt::NoPen);
}

void NoisePlot::draw(const RunHistory& history) {
  bins_ = history.recentLossByNoise(kNoiseStepsAveraged);
  const double width = 1.0 / std::max(1.0, static_cast<double>(bins_.size()));
  double highest = 0;
  bars_->data()->clear();
  for (size_t bin = 0; bin < bins_.size(); ++bin) {
    if (bins_[bin].count == 0) continue;
    const double mean = bins_[bin].sum / bins_[bin].count;
    bars_->addData((static_cast<double>(bin) + 0.5) * width, mean);
    highest = std::max(highest, mean);
  }
  bars_->setWidth(0.78 * width);
  bars_->setBrush(themeColor("accent", 0.8));
  plot().yAxis->setRange(0, highest > 0 ? 1.08 * highest : 1);
  const size_t steps = std::min(kNoiseStepsAveraged, history.metric("loss").curve.size());
  setReading(bins_.empty() ? QString() : steps == 1 ? tr("last step") : tr("last %1 steps").arg(steps));
  setEmptyNote(!bins_.empty() ? QString()
               : steps == 0   ? tr("No steps yet")
                              : tr("This method does not report it"));
  replot();
}

void NoisePlot::hover(std::optional<QPointF> position) {
  const auto count = static_cast<double>(bins_.size());
  const double at = position ? std::floor(plot().xAxis->pixelToCoord(position->x()) * count) : -1;
  QString text;
  if (at >= 0 && at < count) {
    const NoiseBin& bin = bins_[static_cast<size_t>(at)];
    text = tr("Noise %1 to %2\n").arg(formatNumber(at / count), formatNumber((at + 1) / count));
    text += bin.count == 0
                ? tr("No samples")
                : tr("Loss: %1\nSamples: %2").arg(formatNumber(bin.sum / bin.count), formatNumber(bin.count));
  }
  setBubble(text, position.value_or(QPointF()).x());
  replotOverlay();
}

}  // namespace calotype::ui
