#include "ui/widgets/plot_controls.h"

#include <QEvent>

#include <algorithm>
#include <cmath>

#include "ui/widgets/icons.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr qint64 kRedrawMilliseconds = 80;

/// The slider is linear in the logarithm of the span that is averaged: 0 gives 0, and 100 gives 0.999.
double smoothingWeight(int slider) {
  return 1 - std::pow(10.0, -0.03 * slider);
}

/// Gives way in a tight row, and then shows nothing: "S…" would say less.
class WholeOrNoLabel : public ElidedLabel {
 public:
  using ElidedLabel::ElidedLabel;

 protected:
  void paintEvent(QPaintEvent* event) override {
    if (fontMetrics().horizontalAdvance(text()) <= width()) ElidedLabel::paintEvent(event);
  }
};

}  // namespace

PlotControls::PlotControls(std::function<double(CurveAxis)> extent)
    : extent_(std::move(extent)),
      smoothingLabel_(new WholeOrNoLabel("muted")),
      smoothing_(makeSlider(tr("Smoothing"))),
      relative_(makeAction(this, tr("Relative to start"))),
      relativeButton_(makeButton(relative_, "flat")),
      logAxis_(makeAction(this, tr("&Log axis"), themeIcon("log-axis"), tr("Ctrl+L"))),
      resetZoom_(makeAction(this, tr("Reset &zoom"), themeIcon("fit"), tr("Ctrl+0"))) {
  QAction* save = makeAction(this, tr("Export the plots"), themeIcon("download"), tr("Ctrl+Shift+E"));
  save->setToolTip(tr("Export as PNG, SVG or CSV"));
  smoothingLabel_->setText(tr("Smoothing"));
  smoothing_->setRange(0, 100);
  smoothing_->setValue(25);
  smoothing_->setMinimumWidth(48);
  smoothing_->setMaximumWidth(96);
  for (QAction* toggle : {relative_, logAxis_}) toggle->setCheckable(true);
  relative_->setToolTip(tr("Colour each noise level by its loss as a share of what it was at first"));
  logAxis_->setToolTip(tr("Draw losses and gradient norm on a logarithmic scale"));
  resetZoom_->setToolTip(tr("Show all steps. The wheel zooms a plot, and dragging pans it"));
  setLayout(makeRow({smoothingLabel_, smoothing_, relativeButton_, makeButton(logAxis_, "flat"),
                     makeIconButton(resetZoom_), makeIconButton(save)},
                    4));
  setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Preferred);
  showForHeatMap(false);

  timer_.setSingleShot(true);
  sinceDrawn_.start();
  connect(&timer_, &QTimer::timeout, this, &PlotControls::draw);
  connect(smoothing_, &QSlider::valueChanged, this, &PlotControls::scheduleDraw);
  for (const QAction* toggle : {relative_, logAxis_})
    connect(toggle, &QAction::toggled, this, &PlotControls::draw);
  connect(resetZoom_, &QAction::triggered, this, &PlotControls::resetZoom);
  connect(save, &QAction::triggered, this, &PlotControls::exportAsked);
  connect(&Theme::instance(), &Theme::changed, this, &PlotControls::draw);
}

double PlotControls::narrowest() const {
  return axis_ == CurveAxis::Time ? 1 : 4;
}

double PlotControls::extent() const {
  return std::max(extent_(axis_), narrowest());
}

PlotView PlotControls::view() const {
  const auto [from, to] = zoom_.value_or(std::pair(0.0, extent()));
  return {from, to, smoothingWeight(smoothing_->value()), logAxis_->isChecked(), relative_->isChecked(),
          axis_};
}

void PlotControls::setAxis(CurveAxis axis) {
  axis_ = axis;
  emit cursorMoved(std::nullopt);
  resetZoom();
}

void PlotControls::showForHeatMap(bool isHeatMap) {
  smoothingLabel_->setVisible(!isHeatMap);
  smoothing_->setVisible(!isHeatMap);
  relativeButton_->setVisible(isHeatMap);
}

void PlotControls::drive(RangePlot* plot) {
  connect(plot, &RangePlot::rangeAsked, this, &PlotControls::zoomTo);
  connect(plot, &RangePlot::resetAsked, this, &PlotControls::resetZoom);
  connect(plot, &RangePlot::drawAgainAsked, this, &PlotControls::scheduleDraw);
  connect(plot, &RangePlot::picked, this, &PlotControls::picked);
  connect(plot, &RangePlot::hovered, this, &PlotControls::cursorMoved);
  connect(this, &PlotControls::cursorMoved, plot, &RangePlot::setCursorAt);
}

void PlotControls::drawWith(QWidget* panel, std::function<void()> draw) {
  panels_.emplace_back(panel, std::move(draw));
  panel->installEventFilter(this);
}

bool PlotControls::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Show) draw();
  // After showing, once more: when the plots have their sizes.
  if (event->type() == QEvent::Show || event->type() == QEvent::Resize) scheduleDraw();
  return QWidget::eventFilter(watched, event);
}

void PlotControls::scheduleDraw() {
  const qint64 wait = std::max<qint64>(0, kRedrawMilliseconds - sinceDrawn_.elapsed());
  if (!timer_.isActive()) timer_.start(static_cast<int>(wait));
}

void PlotControls::resetZoom() {
  zoom_.reset();
  draw();
}

void PlotControls::zoomTo(double from, double to) {
  if (to - from >= extent() * (1 - 1e-9)) {
    zoom_.reset();
  } else if (to - from >= narrowest()) {
    const double start = std::clamp(from, 0.0, extent() - (to - from));
    zoom_ = {start, start + to - from};
  }
  draw();
}

void PlotControls::draw() {
  sinceDrawn_.start();
  resetZoom_->setEnabled(zoom_.has_value());
  smoothing_->setToolTip(tr("Smoothing: each step keeps %1 of the average")
                             .arg(smoothingWeight(smoothing_->value()), 0, 'g', 3));
  for (const auto& [panel, drawPanel] : panels_) {
    if (panel->isVisible()) drawPanel();
  }
}

QVariantMap PlotControls::state() const {
  return {{"smoothing", smoothing_->value()},
          {"logAxis", logAxis_->isChecked() ? 1 : 0},
          {"relative", relative_->isChecked() ? 1 : 0}};
}

void PlotControls::restore(const QVariantMap& state) {
  smoothing_->setValue(state.value("smoothing", smoothing_->value()).toInt());
  logAxis_->setChecked(state.value("logAxis").toInt() != 0);
  relative_->setChecked(state.value("relative").toInt() != 0);
}

}  // namespace calotype::ui
