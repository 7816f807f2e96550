#include "ui/data/crop_view.h"

#include <QPainter>
#include <QStyle>

#include "ui/widgets/theme.h"

namespace calotype::ui {

QRect drawSamplePicture(QPainter& painter, const QRect& room, const QImage& picture) {
  const QSize size = picture.size().scaled(room.size(), Qt::KeepAspectRatio).expandedTo({1, 1});
  const QRect place = QStyle::alignedRect(Qt::LeftToRight, Qt::AlignCenter, size, room);
  painter.setRenderHint(QPainter::SmoothPixmapTransform, size.width() < 2 * picture.width());
  painter.drawImage(place, picture);
  return place;
}

CropView::CropView() {
  setAccessibleName(tr("Whole picture with its crop"));
  setMinimumHeight(120);
  setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void CropView::setPicture(const QImage& picture, const QRectF& crop) {
  picture_ = picture;
  crop_ = crop;
  update();
}

void CropView::setNote(const QString& note) {
  note_ = note;
  setPicture({}, {});
}

void CropView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), themeColor("grid"));
  if (picture_.isNull()) {
    painter.setPen(themeColor("muted"));
    painter.drawText(rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap, note_);
    return;
  }
  const QRect whole = drawSamplePicture(painter, rect(), picture_);
  const QRect kept = QRectF(whole.x() + crop_.x() * whole.width(), whole.y() + crop_.y() * whole.height(),
                            crop_.width() * whole.width(), crop_.height() * whole.height())
                         .toRect();
  if (kept == whole) return;
  for (const QRect& lost : QRegion(whole) - kept) painter.fillRect(lost, QColor(0, 0, 0, 150));
  painter.setPen(QPen(themeColor("accent"), 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
  painter.drawRect(kept.adjusted(1, 1, -1, -1));
}

}  // namespace calotype::ui
