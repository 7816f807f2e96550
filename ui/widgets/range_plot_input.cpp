#include <qcustomplot.h>

#include <algorithm>
#include <cmath>

#include "ui/widgets/range_plot.h"
#include "ui/widgets/theme.h"

// How a RangePlot answers the mouse and the keys.
namespace calotype::ui {
namespace {

constexpr double kShortestDrag = 5;  ///< in pixels

}  // namespace

void RangePlot::zoomAround(double position, double notches) {
  const double scale = std::pow(0.8, notches);
  emit rangeAsked(position + (view_.from - position) * scale, position + (view_.to - position) * scale);
}

void RangePlot::dropCursor() {
  isSteered_ = false;
  pointed_.reset();
  emit hovered(std::nullopt);
  update();
}

void RangePlot::hover(std::optional<QPointF> position) {
  if (!position) {
    if (!isSteered_) dropCursor();
    return;
  }
  if (std::exchange(isSteered_, false)) update();
  pointed_ = plot().yAxis->pixelToCoord(position->y());
  const double at = plot().xAxis->pixelToCoord(position->x());
  if (pressPixel_ && std::abs(position->x() - *pressPixel_) >= kShortestDrag) pressPixel_.reset();
  if (grabbed_ && !pressPixel_) emit rangeAsked(view_.from + *grabbed_ - at, view_.to + *grabbed_ - at);
  emit hovered(grabbed_.value_or(std::clamp(at, view_.from, view_.to)));
}

bool RangePlot::eventFilter(QObject* watched, QEvent* event) {
  const auto mouse = [event] { return static_cast<QSinglePointEvent*>(event); };
  const auto underMouse = [&] { return plot().xAxis->pixelToCoord(mouse()->position().x()); };
  switch (event->type()) {
    case QEvent::Wheel:
      zoomAround(underMouse(), static_cast<QWheelEvent*>(event)->angleDelta().y() / 120.0);
      return true;
    case QEvent::MouseButtonPress:
      grabbed_ = underMouse();
      if (mouse()->button() == Qt::LeftButton) pressPixel_ = mouse()->position().x();
      return true;
    case QEvent::MouseButtonRelease:
      grabbed_.reset();
      if (std::exchange(pressPixel_, std::nullopt))
        emit picked(std::clamp(underMouse(), view_.from, view_.to));
      return true;
    case QEvent::MouseButtonDblClick:
      emit resetAsked();
      return true;
    default:
      return PlotCard::eventFilter(watched, event);
  }
}

void RangePlot::steerTo(double position) {
  const double beyond = position - std::clamp(position, view_.from, view_.to);
  if (beyond != 0) emit rangeAsked(view_.from + beyond, view_.to + beyond);
  isSteered_ = true;
  pointed_ = std::clamp(pointed_.value_or(valueAt(0.55)), valueAt(0.05), valueAt(0.95));
  emit hovered(std::clamp(position, view_.from, view_.to));
  update();
}

void RangePlot::keyPressEvent(QKeyEvent* event) {
  const double at = cursor_.value_or(view_.to);
  const double span = view_.to - view_.from;
  const double stride = view_.axis == CurveAxis::Time ? span / 100 : std::max(1.0, std::round(span / 100));
  switch (event->key()) {
    case Qt::Key_Left:
    case Qt::Key_Right:
      return steerTo(event->key() == Qt::Key_Left ? at - stride : at + stride);
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
      return steerTo(event->key() == Qt::Key_PageUp ? at - 10 * stride : at + 10 * stride);
    case Qt::Key_Home:
    case Qt::Key_End:
      return steerTo(event->key() == Qt::Key_Home ? view_.from : view_.to);
    case Qt::Key_Up:
    case Qt::Key_Down:
      pointed_ = pointed_.value_or(valueAt(0.55)) +
                 (valueAt(event->key() == Qt::Key_Up ? 0.59 : 0.41) - valueAt(0.5));
      return steerTo(at);
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_Minus:
      zoomAround(at, event->key() == Qt::Key_Minus ? -3 : 3);
      return steerTo(at);
    case Qt::Key_Return:
    case Qt::Key_Enter:
      emit picked(at);
      return;
    case Qt::Key_Escape:
      return dropCursor();
    default:
      PlotCard::keyPressEvent(event);
  }
}

void RangePlot::focusInEvent(QFocusEvent* event) {
  if (event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason) steerTo(view_.to);
}

void RangePlot::focusOutEvent(QFocusEvent* /*event*/) {
  if (isSteered_) dropCursor();
}

void RangePlot::paintEvent(QPaintEvent* event) {
  PlotCard::paintEvent(event);
  if (!isSteered_) return;
  QPainter painter(this);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(themeColor("accent"));
  painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);
}

}  // namespace calotype::ui
