#pragma once

#include <QObject>
#include <QRectF>

#include <functional>
#include <optional>

#include "ui/compare/cell_pictures.h"

class QPainter;

namespace calotype::ui {

/// The one zoom, pan and moment through which every view of a comparison shows its pictures.
class Lens : public QObject {
  Q_OBJECT

 public:
  static constexpr double kZoomStep = 1.4142135623730951;

  double zoom() const { return zoom_; }
  /// What is shown, as shares of a picture.
  QRectF window() const;
  const Moment& moment() const { return moment_; }
  void setMoment(const Moment& moment);
  /// The point that far from the middle of the window, in shares of it, stays where it is.
  void magnify(double factor, QPointF offset = {});
  void showAll() { magnify(0); }
  /// By shares of the window.
  void pan(QPointF distance);

  /// Where a picture of that size is drawn: as large as fits, in the middle.
  static QRect placeOf(QSize picture, const QRect& room);
  void paint(QPainter& painter, const QImage& picture, const QRect& place) const;
  /// Takes the wheel, dragging and the keys of zooming and panning. `placeAt` gives the picture under the
  /// mouse.
  bool steer(const QEvent* event, const std::function<QRect(QPoint)>& placeAt);

 signals:
  void changed();

 private:
  bool obeyKey(int key, bool hasShift);

  double zoom_ = 1;
  QPointF middle_ = {0.5, 0.5};
  Moment moment_;
  QRect dragged_;
  QPointF lastDrag_;
};

}  // namespace calotype::ui
