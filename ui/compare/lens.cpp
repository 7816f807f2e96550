#include "ui/compare/lens.h"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace calotype::ui {
namespace {

constexpr double kMostZoom = 64;
constexpr double kPanStep = 0.2;

QPointF sharesOf(QPointF distance, const QRect& place) {
  return {distance.x() / place.width(), distance.y() / place.height()};
}

}  // namespace

QRectF Lens::window() const {
  return {middle_ - QPointF(0.5, 0.5) / zoom_, QSizeF(1, 1) / zoom_};
}

void Lens::setMoment(const Moment& moment) {
  moment_ = moment;
  emit changed();
}

void Lens::magnify(double factor, QPointF offset) {
  const double before = std::exchange(zoom_, std::clamp(zoom_ * factor, 1.0, kMostZoom));
  if (zoom_ < 1.001) zoom_ = 1;
  pan(offset * (zoom_ / before - 1));
}

void Lens::pan(QPointF distance) {
  const double half = 0.5 / zoom_;
  const QPointF moved = middle_ + distance / zoom_;
  middle_ = {std::clamp(moved.x(), half, 1 - half), std::clamp(moved.y(), half, 1 - half)};
  emit changed();
}

QRect Lens::placeOf(QSize picture, const QRect& room) {
  const QSize size = picture.scaled(room.size(), Qt::KeepAspectRatio);
  return {room.topLeft() + QPoint(room.width() - size.width(), room.height() - size.height()) / 2, size};
}

void Lens::paint(QPainter& painter, const QImage& picture, const QRect& place) const {
  const QRectF source = QTransform::fromScale(picture.width(), picture.height()).mapRect(window());
  const QSize pixels = place.size() * painter.device()->devicePixelRatioF();
  painter.save();
  // A painter that shrinks by more than half skips pixels. Enlarged by twice or more, they stay sharp.
  if (source.width() > 2 * pixels.width()) {
    painter.drawImage(
        place, picture.copy(source.toRect()).scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
  } else {
    painter.setRenderHint(QPainter::SmoothPixmapTransform, 2 * source.width() > pixels.width());
    painter.drawImage(place, picture, source);
  }
  painter.restore();
}

bool Lens::steer(const QEvent* event, const std::function<QRect(QPoint)>& placeAt) {
  if (event->type() == QEvent::KeyPress) {
    const auto* key = static_cast<const QKeyEvent*>(event);
    return obeyKey(key->key(), key->modifiers().testFlag(Qt::ShiftModifier));
  }
  if (event->type() == QEvent::Wheel) {
    const auto* wheel = static_cast<const QWheelEvent*>(event);
    const QRect place = placeAt(wheel->position().toPoint());
    const bool isOver = place.contains(wheel->position().toPoint());
    magnify(std::pow(kZoomStep, wheel->angleDelta().y() / 120.0),
            isOver ? sharesOf(wheel->position() - QRectF(place).center(), place) : QPointF());
    return true;
  }
  if (event->type() != QEvent::MouseButtonPress && event->type() != QEvent::MouseMove) return false;
  const auto* mouse = static_cast<const QMouseEvent*>(event);
  const QPointF last = std::exchange(lastDrag_, mouse->position());
  if (event->type() == QEvent::MouseButtonPress) dragged_ = placeAt(lastDrag_.toPoint());
  if (event->type() != QEvent::MouseMove || !mouse->buttons().testFlag(Qt::LeftButton) || dragged_.isEmpty())
    return false;
  pan(sharesOf(last - lastDrag_, dragged_));
  return true;
}

bool Lens::obeyKey(int key, bool hasShift) {
  const int across = int{key == Qt::Key_Right} - int{key == Qt::Key_Left};
  const int down = int{key == Qt::Key_Down} - int{key == Qt::Key_Up};
  if (hasShift && (across != 0 || down != 0)) {
    pan(kPanStep * QPointF(across, down));
  } else if (key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus) {
    magnify(key == Qt::Key_Minus ? 1 / kZoomStep : kZoomStep);
  } else if (key == Qt::Key_0) {
    showAll();
  } else {
    return false;
  }
  return true;
}

}  // namespace calotype::ui
