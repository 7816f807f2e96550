#include "ui/checkpoints/tensor_histogram.h"

#include <qcustomplot.h>

#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr auto kHistogramBins = static_cast<double>(TensorStatistics::kBins);

/// A tensor of one value has its bar at that value.
QCPRange rangeOfBins(const TensorStatistics& statistics) {
  if (statistics.max > statistics.min) return {statistics.min, statistics.max};
  const double width = std::max(std::abs(statistics.min), 1.0) / kHistogramBins;
  return {statistics.min - (kHistogramBins + 1) / 2 * width,
          statistics.min + (kHistogramBins - 1) / 2 * width};
}

}  // namespace

TensorHistogram::TensorHistogram()
    : PlotCard(tr("Histogram")), bars_(new QCPBars(plot().xAxis, plot().yAxis)) {
  bars_->setPen(Qt::NoPen);
  plot().xAxis->ticker()->setTickCount(8);
  connect(&Theme::instance(), &Theme::changed, this, &TensorHistogram::draw);
}

void TensorHistogram::showStatistics(const QString& name, const TensorStatistics& statistics) {
  if (statistics.finite == 0) return showNote(tr("It has no finite values"));
  shown_ = statistics;
  setEmptyNote({});
  setReading(tr("%1: %2 values, %3 zero")
                 .arg(name, formatCount(statistics.finite),
                      formatPercent(static_cast<double>(statistics.zeros) /
                                    static_cast<double>(statistics.finite))));
  draw();
}

void TensorHistogram::showNote(const QString& note) {
  shown_ = {};
  setEmptyNote(note);
  setReading({});
  draw();
}

void TensorHistogram::setLogarithmic(bool isLogarithmic) {
  isLogarithmic_ = isLogarithmic;
  draw();
}

void TensorHistogram::draw() {
  const QCPRange range = rangeOfBins(shown_);
  const double width = range.size() / kHistogramBins;
  const double floor = isLogarithmic_ ? 0.5 : 0;
  double highest = 1;
  bars_->data()->clear();
  for (size_t bin = 0; bin < shown_.histogram.size(); ++bin) {
    const auto count = static_cast<double>(shown_.histogram[bin]);
    if (count > 0) bars_->addData(range.lower + (static_cast<double>(bin) + 0.5) * width, count - floor);
    highest = std::max(highest, count);
  }
  bars_->setBaseValue(floor);
  bars_->setWidth(0.86 * width);
  bars_->setBrush(themeColor("accent", 0.8));
  QCPAxis* counts = plot().yAxis;
  counts->setScaleType(isLogarithmic_ ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
  counts->setTicker(QSharedPointer<QCPAxisTicker>(isLogarithmic_ ? new QCPAxisTickerLog : new QCPAxisTicker));
  counts->ticker()->setTickCount(3);
  counts->setRange(floor, 1.08 * highest);
  plot().xAxis->setRange(range);
  replot();
}

void TensorHistogram::hover(std::optional<QPointF> position) {
  const QCPRange range = rangeOfBins(shown_);
  const double width = range.size() / kHistogramBins;
  const double bin =
      position ? std::floor((plot().xAxis->pixelToCoord(position->x()) - range.lower) / width) : -1;
  QString text;
  if (bin >= 0 && bin < static_cast<double>(shown_.histogram.size())) {
    text = tr("%1 to %2\nValues: %3")
               .arg(formatNumber(range.lower + bin * width), formatNumber(range.lower + (bin + 1) * width),
                    formatCount(shown_.histogram[static_cast<size_t>(bin)]));
  }
  setBubble(text, position.value_or(QPointF()).x());
  replotOverlay();
}

}  // namespace calotype::ui
