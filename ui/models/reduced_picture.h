#pragma once

#include <QImage>

namespace calotype::ui {

/// Reads a picture, and reduces it to fit a square if it is larger. For the background.
inline QImage readReducedPicture(const QString& file, int side) {
  QImage picture(file);
  if (picture.width() <= side && picture.height() <= side) return picture;
  return picture.scaled(side, side, Qt::KeepAspectRatio, Qt::SmoothTransformation);
}

}  // namespace calotype::ui
