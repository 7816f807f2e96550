#include "ui/widgets/curves_panel.h"

#include "core/base/text.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/optional_plots.h"

namespace calotype::ui {
namespace {

constexpr int kExtrasRow = 1;
constexpr int kPlainStretch = 4;
constexpr int kStretchWithLegend = 7;

}  // namespace

CurvesPanel::CurvesPanel(const RunHistory* history, PlotControls* controls)
    : history_(history),
      controls_(controls),
      noise_(new NoisePlot),
      frames_(new FramePlot),
      shares_(new SharePlot),
      extras_(makeHolder(makeRow())),
      grid_(new QGridLayout(this)) {
  const auto bytes = [](double value) { return toQt(format_bytes(value)); };
  const auto rate = [](double value) { return formatNumber(roughly(value)) + tr("/s"); };
  grid_->setContentsMargins({});
  grid_->setSpacing(8);
  grid_->addWidget(addPlot({"loss", tr("Loss"), formatNumber, true, true}), 0, 0, 1, 6);
  grid_->addWidget(extras_, kExtrasRow, 0, 1, 6);
  QWidget* middle = makeHolder(makeRow(
      {noise_, addPlot({"grad_norm", tr("Gradient norm"), formatNumber, true, true, MeanKind::Geometric})}));
  grid_->addWidget(middle, 2, 0, 1, 6);
  for (const OptionalPlot& optional : optionalPlots()) {
    MetricPlot* plot = optional_.emplace_back(addPlot(optional.spec), optional.onlyWith).first;
    plot->setToolTip(optional.help);
    (optional.place == OptionalPlot::Place::UnderLoss ? extras_ : middle)->layout()->addWidget(plot);
    plot->hide();
  }
  extras_->layout()->addWidget(frames_);
  extras_->layout()->addWidget(shares_);
  for (QWidget* row : {extras_, middle}) row->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  extras_->hide();
  grid_->addWidget(addPlot({"learning_rate", tr("Learning rate"), formatNumber}), 3, 0, 1, 2);
  grid_->addWidget(addPlot({"samples_per_second", tr("Throughput"), rate, true}), 3, 2, 1, 2);
  plots_.back()->setToolTip(tr("Samples a second"));
  grid_->addWidget(addPlot({"memory_bytes", tr("Memory"), bytes}), 3, 4, 1, 2);
  for (int column = 0; column < 6; ++column) grid_->setColumnStretch(column, 1);
  grid_->setRowStretch(0, 13);
  grid_->setRowStretch(2, 9);
  grid_->setRowStretch(3, 8);
  for (PlotCard* card : findChildren<PlotCard*>())
    card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  setMinimumSize(440, 330);
  controls->drawWith(this, [this] { draw(); });
}

MetricPlot* CurvesPanel::addPlot(MetricSpec spec) {
  MetricPlot* plot = plots_.emplace_back(new MetricPlot(history_, std::move(spec)));
  controls_->drive(plot);
  return plot;
}

void CurvesPanel::forget() {
  drawn_ = {};
  for (MetricPlot* plot : plots_) plot->forget();
}

void CurvesPanel::showReportedPlots() {
  bool hasExtras = false;
  const auto showIf = [&](QWidget* plot, bool isReported, int stretch) {
    if (plot->isHidden() == isReported)
      controls_->scheduleDraw();  // once more, when the plots have their sizes
    plot->setVisible(isReported);
    if (plot->parentWidget() != extras_) return;
    qobject_cast<QBoxLayout*>(extras_->layout())->setStretchFactor(plot, stretch);
    hasExtras = hasExtras || isReported;
  };
  for (const auto& [plot, onlyWith] : optional_) {
    showIf(plot, plot->isReported() && (onlyWith.empty() || !history_->metric(onlyWith).empty()),
           plot->partCount() > 1 ? kStretchWithLegend : kPlainStretch);
  }
  showIf(frames_, !history_->recent(kLossByFrame, 1).empty(), kPlainStretch);
  showIf(shares_, !history_->recent(kAccuracyByShare, 1).empty(), kPlainStretch);
  extras_->setVisible(hasExtras);
  grid_->setRowStretch(kExtrasRow, hasExtras ? 9 : 0);
}

void CurvesPanel::draw() {
  showReportedPlots();
  for (MetricPlot* plot : plots_) {
    if (plot->isVisible()) plot->draw(controls_->view());
  }
  // The bars are of the newest steps, whatever the range.
  const Drawn now = {controls_->view().from, controls_->view().to, history_->metric("loss").curve.size(),
                     history_->rewinds()};
  const Drawn before = std::exchange(drawn_, now);
  if ((now.from != before.from || now.to != before.to) && now.steps > 0 && now.steps == before.steps &&
      now.rewinds == before.rewinds)
    return;
  noise_->draw(*history_);
  if (frames_->isVisible()) frames_->draw(*history_);
  if (shares_->isVisible()) shares_->draw(*history_);
}

}  // namespace calotype::ui
