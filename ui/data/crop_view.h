#pragma once

#include <QImage>
#include <QWidget>

namespace calotype::ui {

/// Draws it as large as fits, and returns where. One that is much enlarged keeps its pixels sharp.
QRect drawSamplePicture(QPainter& painter, const QRect& room, const QImage& picture);

/// A whole picture, faded outside the part that training keeps.
class CropView : public QWidget {
  Q_OBJECT

 public:
  CropView();

  /// `crop` is in shares of the picture's sides.
  void setPicture(const QImage& picture, const QRectF& crop);
  /// In place of a picture.
  void setNote(const QString& note);
  const QImage& picture() const { return picture_; }

  QSize sizeHint() const override { return {280, 280}; }

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QImage picture_;
  QRectF crop_;
  QString note_;
};

}  // namespace calotype::ui
