#include "ui/widgets/curves_panel.h"

#include <QGridLayout>

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kRedrawMilliseconds = 80;
constexpr double kFewestStepsShown = 4;

/// The slider is linear in the logarithm of the span that is averaged: 0 gives 0, and 100 gives 0.999.
double smoothingWeight(int slider) {
  return 1 - std::pow(10.0, -0.03 * slider);
}

}  // namespace

CurvesPanel::CurvesPanel(const RunHistory* history)
    : history_(history),
      noise_(new NoisePlot),
      smoothing_(makeSlider(tr("Smoothing"))),
      logAxis_(makeAction(this, tr("&Log axis"), themeIcon("log-axis"), tr("Ctrl+L"))),
      resetZoom_(makeAction(this, tr("Reset &zoom"), themeIcon("fit"), tr("Ctrl+0"))),
      controls_(new QWidget) {
  const auto bytes = [](double value) { return toQt(format_bytes(value)); };
  const auto rate = [](double value) {
    return formatNumber(QString::number(value, 'g', 3).toDouble()) + tr("/s");
  };
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setSpacing(8);
  grid->addWidget(addPlot({"loss", tr("Loss"), formatNumber, true, true}), 0, 0, 1, 6);
  grid->addWidget(noise_, 1, 0, 1, 3);
  grid->addWidget(addPlot({"grad_norm", tr("Gradient norm"), formatNumber, true, true, Mean::Geometric}), 1,
                  3, 1, 3);
  grid->addWidget(addPlot({"learning_rate", tr("Learning rate"), formatNumber}), 2, 0, 1, 2);
  grid->addWidget(addPlot({"samples_per_second", tr("Throughput"), rate, true}), 2, 2, 1, 2);
  plots_.back()->setToolTip(tr("Samples a second"));
  grid->addWidget(addPlot({"memory_bytes", tr("Memory"), bytes}), 2, 4, 1, 2);
  for (int column = 0; column < 6; ++column) grid->setColumnStretch(column, 1);
  grid->setRowStretch(0, 13);
  grid->setRowStretch(1, 9);
  grid->setRowStretch(2, 8);
  for (PlotCard* card : findChildren<PlotCard*>())
    card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  setMinimumSize(440, 330);

  smoothing_->setRange(0, 100);
  smoothing_->setValue(25);
  smoothing_->setFixedWidth(96);
  logAxis_->setCheckable(true);
  logAxis_->setToolTip(tr("Draw loss and gradient norm on a logarithmic axis"));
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

void CurvesPanel::draw() {
  resetZoom_->setEnabled(zoom_.has_value() && isVisible());
  if (!isVisible()) return;
  const auto [from, to] = zoom_.value_or(std::pair(0.0, lastStep()));
  const double weight = smoothingWeight(smoothing_->value());
  smoothing_->setToolTip(tr("Each step keeps %1 of the average").arg(weight, 0, 'g', 3));
  for (MetricPlot* plot : plots_) plot->draw({from, to, weight, logAxis_->isChecked()});
  noise_->draw(*history_);
}

void CurvesPanel::resizeEvent(QResizeEvent* /*event*/) {
  scheduleDraw();
}

void CurvesPanel::showEvent(QShowEvent* /*event*/) {
  draw();
  scheduleDraw();  // once more, when the plots have their sizes
}

}  // namespace calotype::ui
