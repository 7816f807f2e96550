#pragma once

#include <QPushButton>

namespace calotype::ui {

/// A large button with a title and a description.
class Tile : public QPushButton {
  Q_OBJECT

 public:
  Tile(const QIcon& icon, const QString& title, const QString& description);

  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;
};

}  // namespace calotype::ui
