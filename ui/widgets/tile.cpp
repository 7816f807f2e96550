#include "ui/widgets/tile.h"

#include "ui/widgets/elements.h"

namespace calotype::ui {

Tile::Tile(const QIcon& icon, const QString& title, const QString& description) {
  setProperty("role", "tile");
  setAccessibleName(title);
  setAccessibleDescription(description);
  setFocusPolicy(Qt::TabFocus);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  QHBoxLayout* heading = makeRow({makeIconView(icon, 16)});
  heading->addWidget(makeParagraph(title, "heading"), 1);
  QVBoxLayout* column = makeColumn({makeParagraph(description, "help"), nullptr}, 6);
  column->insertLayout(0, heading);
  column->setContentsMargins(14, 13, 14, 13);
  setLayout(column);
}

QSize Tile::sizeHint() const {
  return layout()->sizeHint();
}

QSize Tile::minimumSizeHint() const {
  return layout()->minimumSize();
}

}  // namespace calotype::ui
