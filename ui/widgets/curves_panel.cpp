#include "ui/widgets/curves_panel.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/optional_plots.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kRedrawMilliseconds = 80;
constexpr double kFewestStepsShown = 4;
constexpr int kExtrasRow = 1;
constexpr int kPlainStretch = 2;
constexpr int kStretchWithLegend = 3;

/// The slider is linear in the logarithm of the span that is averaged: 0 gives 0, and 100 gives 0.999.
double smoothingWeight(int slider) {
  return 1 - std::pow(10.0, -0.03 * slider);
}

}  // namespace

CurvesPanel::CurvesPanel(const RunHistory* history)
    : history_(history),
      noise_(new NoisePlot),
      frames_(new FramePlot),
      shares_(new SharePlot),
      extras_(makeHolder(makeRow())),
      grid_(new QGridLayout(this)),
      smoothing_(makeSlider(tr("Smoothing"))),
      logAxis_(makeAction(this, tr("&Log axis"), themeIcon("log-axis"), tr("Ctrl+L"))),
      resetZoom_(makeAction(this, tr("Reset &zoom"), themeIcon("fit"), tr("Ctrl+0"))),
      controls_(new QWidget) {
  const auto bytes = [](double value) { return toQt(format_bytes(value)); };
  const auto rate = [](double value) { return formatNumber(roughly(value)) + tr("/s"); };
  grid_->setContentsMargins({});
  grid_->setSpacing(8);
  grid_->addWidget(addPlot({"loss", tr("Loss"), formatNumber, true, true}), 0, 0, 1, 6);
  grid_->addWidget(extras_, kExtrasRow, 0, 1, 6);
  QWidget* middle = makeHolder(makeRow(
      {noise_, addPlot({"grad_norm", tr("Gradient norm"), formatNumber, true, true, Mean::Geometric})}));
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

  smoothing_->setRange(0, 100);
  smoothing_->setValue(25);
  smoothing_->setFixedWidth(96);
  logAxis_->setCheckable(true);
  logAxis_->setToolTip(tr("Draw losses and gradient norm on a logarithmic axis"));
  resetZoom_->setToolTip(tr("Show all steps. The wheel zooms a plot, and dragging pans it"));
  controls_->setLayout(makeRow({makeLabel(tr("Smoothing"), "muted"), smoothing_, makeButton(logAxis_, "flat"),
                                makeIconButton(resetZoom_)},
                               6));

  timer_.setSingleShot(true);
  timer_.setInterval(kRedrawMilliseconds);
  connect(&timer_, &QTimer::timeout, this, &CurvesPanel::draw);
  connect(smoothing_, &QSlider::valueChanged, this, &CurvesPanel::scheduleDraw);
  connect(logAxis_, &QAction::toggled, this, &CurvesPanel::draw);
  connect(resetZoom_, &QAction::triggered, this, [this] { zoomTo(0, lastStep()); });
  connect(&Theme::instance(), &Theme::changed, this, &CurvesPanel::draw);
}

MetricPlot* CurvesPanel::addPlot(MetricSpec spec) {
  MetricPlot* plot = plots_.emplace_back(new MetricPlot(history_, std::move(spec)));
  connect(plot, &MetricPlot::rangeAsked, this, &CurvesPanel::zoomTo);
  connect(plot, &MetricPlot::resetAsked, resetZoom_, &QAction::trigger);
  connect(plot, &MetricPlot::hovered, this, [this](std::optional<double> step) {
    for (MetricPlot* each : plots_) each->setCursorStep(step);
  });
  return plot;
}

void CurvesPanel::restart() {
  zoom_.reset();
  for (MetricPlot* plot : plots_) plot->forget();
  draw();
}

QVariantMap CurvesPanel::state() const {
  return {{"smoothing", smoothing_->value()}, {"logAxis", logAxis_->isChecked() ? 1 : 0}};
}

void CurvesPanel::restore(const QVariantMap& state) {
  smoothing_->setValue(state.value("smoothing", smoothing_->value()).toInt());
  logAxis_->setChecked(state.value("logAxis").toInt() != 0);
}

void CurvesPanel::scheduleDraw() {
  if (!timer_.isActive()) timer_.start();
}

double CurvesPanel::lastStep() const {
  return std::max(static_cast<double>(history_->furthestStep()), kFewestStepsShown);
}

void CurvesPanel::zoomTo(double from, double to) {
  if (to - from >= lastStep() * (1 - 1e-9)) {
    zoom_.reset();
  } else if (to - from >= kFewestStepsShown) {
    const double start = std::clamp(from, 0.0, lastStep() - (to - from));
    zoom_ = {start, start + to - from};
  }
  draw();
}

void CurvesPanel::showReportedPlots() {
  bool hasExtras = false;
  const auto showIf = [&](QWidget* plot, bool isReported, int stretch) {
    if (plot->isHidden() == isReported) scheduleDraw();  // once more, when the plots have their sizes
    plot->setVisible(isReported);
    if (plot->parentWidget() != extras_) return;
    qobject_cast<QBoxLayout*>(extras_->layout())->setStretchFactor(plot, stretch);
    hasExtras = hasExtras || isReported;
  };
  for (const auto& [plot, onlyWith] : optional_) {
    showIf(plot, plot->isReported() && (onlyWith.empty() || !history_->metric(onlyWith).isEmpty()),
           plot->partCount() > 1 ? kStretchWithLegend : kPlainStretch);
  }
  showIf(frames_, !history_->recentLossByFrame(1).empty(), kPlainStretch);
  showIf(shares_, !history_->recentAccuracyByShare(1).empty(), kPlainStretch);
  extras_->setVisible(hasExtras);
  grid_->setRowStretch(kExtrasRow, hasExtras ? 9 : 0);
}

void CurvesPanel::draw() {
  resetZoom_->setEnabled(zoom_.has_value() && isVisible());
  if (!isVisible()) return;
  const auto [from, to] = zoom_.value_or(std::pair(0.0, lastStep()));
  const double weight = smoothingWeight(smoothing_->value());
  smoothing_->setToolTip(tr("Each step keeps %1 of the average").arg(weight, 0, 'g', 3));
  showReportedPlots();
  for (MetricPlot* plot : plots_) {
    if (plot->isVisible()) plot->draw({from, to, weight, logAxis_->isChecked()});
  }
  noise_->draw(*history_);
  if (frames_->isVisible()) frames_->draw(*history_);
  if (shares_->isVisible()) shares_->draw(*history_);
}

void CurvesPanel::resizeEvent(QResizeEvent* /*event*/) {
  scheduleDraw();
}

void CurvesPanel::showEvent(QShowEvent* /*event*/) {
  draw();
  scheduleDraw();  // once more, when the plots have their sizes
}

}  // namespace calotype::ui
