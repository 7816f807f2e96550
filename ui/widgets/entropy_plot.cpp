#include "ui/widgets/entropy_plot.h"

#include <qcustomplot.h>

#include <algorithm>
#include <cmath>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {

EntropyPlot::EntropyPlot()
    : PlotCard(tr("Entropy")),
      line_(plot().addGraph()),
      cursorLine_(new QCPItemStraightLine(&plot())),
      cursorDot_(new QCPItemTracer(&plot())) {
  setProperty("role", "");  // it lies on a card already
  setToolTip(tr("How unsure the network is of the digits. At 100% it is guessing"));
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  layout()->setContentsMargins({});
  setPercentAxis();
  plot().yAxis->setRange(0, 1.04);
  const auto steps = QSharedPointer<QCPAxisTickerFixed>::create();
  steps->setTickStep(1);
  steps->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
  plot().xAxis->setTicker(steps);
  cursorDot_->setStyle(QCPItemTracer::tsCircle);
  cursorDot_->setSize(8);
  cursorDot_->setClipToAxisRect(false);
  connect(&Theme::instance(), &Theme::changed, this, &EntropyPlot::draw);
}

void EntropyPlot::present(const std::vector<double>& entropies, int64_t lastStep) {
  entropies_.clear();
  line_->data()->clear();
  for (const double entropy : entropies) {
    entropies_.push_back(std::clamp(entropy, 0.0, 1.0));
    line_->addData(static_cast<double>(entropies_.size() - 1), entropies_.back());
  }
  const auto last = static_cast<double>(std::max<int64_t>({lastStep, std::ssize(entropies_), 1}));
  plot().xAxis->setRange(0, 1.01 * last);
  setEmptyNote(entropies_.empty() ? tr("None was recorded") : QString());
  draw();
}

void EntropyPlot::showStep(int64_t step) {
  step_ = step;
  draw();
}

void EntropyPlot::draw() {
  const auto step = static_cast<double>(step_);
  const bool hasValue = step_ >= 0 && step_ < std::ssize(entropies_);
  line_->setPen(QPen(themeColor("accent"), 1.6));
  cursorLine_->setVisible(!entropies_.empty());
  cursorLine_->setPen(QPen(themeColor("faint"), 1));
  cursorLine_->point1->setCoords(step, 0);
  cursorLine_->point2->setCoords(step, 1);
  cursorDot_->setVisible(hasValue);
  cursorDot_->setPen(QPen(themeColor("surface"), 1.5));
  cursorDot_->setBrush(themeColor("accent"));
  if (hasValue) cursorDot_->position->setCoords(step, entropies_[step_]);
  setReading(hasValue ? formatPercent(entropies_[step_]) : entropies_.empty() ? QString() : tr("finished"));
  replot();
}

void EntropyPlot::hover(std::optional<QPointF> position) {
  const double step = position ? std::round(plot().xAxis->pixelToCoord(position->x())) : -1;
  QString text;
  if (step >= 0 && step < static_cast<double>(entropies_.size())) {
    const auto at = static_cast<size_t>(step);
    text = tr("Step %1: %2").arg(at).arg(formatPercent(entropies_[at]));
  }
  setBubble(text, position.value_or(QPointF()).x());
  replotOverlay();
}

}  // namespace calotype::ui
