#include "ui/compare/compare_table.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QStyledItemDelegate>

#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

constexpr int kCellMargin = 3;
constexpr int kNarrowestCell = 96;
constexpr int kRowsInSight = 3;
constexpr int kScrollBarRoom = 12;

QRect insideCell(const QRect& cell) {
  return cell.adjusted(kCellMargin, kCellMargin, -kCellMargin, -kCellMargin);
}

/// Wraps, with an ellipsis where there is no more room: for a column's title in the middle, which spares its
/// step. Returns what it covered.
QRect drawWrapped(QPainter& painter, const QRect& room, Qt::Alignment alignment, const QString& whole,
                  Qt::TextElideMode cut = Qt::ElideRight) {
  constexpr int kMostLetters = 400;
  const int flags = static_cast<int>(alignment.toInt()) | Qt::TextWordWrap;
  const QString line = whole.left(kMostLetters).simplified();
  QString text = line;
  const auto fits = [&] {
    const QRect needed = painter.fontMetrics().boundingRect(room, flags, text);
    return needed.height() <= room.height() && needed.width() <= room.width();
  };
  for (int width = painter.fontMetrics().horizontalAdvance(line); width > 0 && !fits();
       width = width * 9 / 10)
    text = painter.fontMetrics().elidedText(line, cut, width);
  QRect covered;
  painter.drawText(room, flags, text, &covered);
  return covered;
}

/// A title that wraps, over its detail.
class TwoPartHeader : public QHeaderView {
 public:
  using QHeaderView::QHeaderView;

 protected:
  void paintSection(QPainter* painter, const QRect& rect, int section) const override {
    const QString detail = model()->headerData(section, orientation(), CompareModel::kDetailRole).toString();
    const bool isColumn = orientation() == Qt::Horizontal;
    const int line = QFontMetrics(smallFont()).height();
    const QRect room = rect.adjusted(6, 3, -6, -3);
    const int detailLines = detail.isEmpty()                                                     ? 0
                            : QFontMetrics(smallFont()).horizontalAdvance(detail) > room.width() ? 2
                                                                                                 : 1;
    const Qt::Alignment across = isColumn ? Qt::AlignHCenter : Qt::AlignLeft;
    QFont titleFont = smallFont();
    titleFont.setWeight(isColumn ? QFont::DemiBold : QFont::Normal);
    painter->setFont(titleFont);
    painter->setPen(themeColor("text"));
    const QRect title = drawWrapped(*painter, room.adjusted(0, 0, 0, -detailLines * line),
                                    across | (isColumn ? Qt::AlignBottom : Qt::AlignVCenter),
                                    model()->headerData(section, orientation()).toString(),
                                    isColumn ? Qt::ElideMiddle : Qt::ElideRight);
    painter->setFont(smallFont());
    painter->setPen(themeColor("muted"));
    drawWrapped(*painter, {room.left(), title.bottom() + 1, room.width(), detailLines * line + 1}, across,
                detail);
  }

  QSize sectionSizeFromContents(int section) const override {
    const QFontMetrics metrics(smallFont());
    if (orientation() == Qt::Vertical) {
      const int width =
          metrics.horizontalAdvance(model()->headerData(section, orientation()).toString()) + 20;
      return {std::clamp(width, 84, std::clamp(parentWidget()->width() / 6, 110, 260)), 0};
    }
    int lines = 0;
    for (const int role : {int{Qt::DisplayRole}, CompareModel::kDetailRole}) {
      const int width =
          metrics.horizontalAdvance(model()->headerData(section, orientation(), role).toString());
      // A title is bold, and so a little wider.
      lines += width == 0 ? 0 : width * 6 / 5 > defaultSectionSize() - 12 ? 2 : 1;
    }
    return {0, lines * metrics.height() + 12};
  }
};

class ComparedCellDelegate : public QStyledItemDelegate {
 public:
  ComparedCellDelegate(CompareTable* table, const CompareModel* model, const Lens* lens)
      : QStyledItemDelegate(table), table_(table), model_(model), lens_(lens) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    QRect place = insideCell(option.rect);
    painter->save();
    if (const CellPictures* cell = model_->pictures(index.row(), index.column())) {
      place = table_->pictureRect(index);
      lens_->paint(*painter, cell->at(lens_->moment()), place);
    } else {
      painter->fillRect(place, themeColor("window"));
      painter->setFont(smallFont());
      painter->setPen(themeColor("muted"));
      drawWrapped(*painter, insideCell(place), Qt::AlignCenter, index.data().toString());
    }
    if (index == table_->currentIndex()) {
      painter->setPen(QPen(themeColor(table_->hasFocus() ? "accent" : "outline"), 2));
      painter->drawRect(QRectF(place).adjusted(-2, -2, 2, 2));
    }
    painter->restore();
  }

 private:
  const CompareTable* table_;
  const CompareModel* model_;
  const Lens* lens_;
};

}  // namespace

CompareTable::CompareTable(CompareModel* model, Lens* lens) : model_(model), lens_(lens) {
  setAccessibleName(tr("Compared pictures"));
  setHorizontalHeader(new TwoPartHeader(Qt::Horizontal, this));
  setVerticalHeader(new TwoPartHeader(Qt::Vertical, this));
  for (QHeaderView* header : {horizontalHeader(), verticalHeader()})
    header->setSectionResizeMode(QHeaderView::Fixed);
  setModel(model);
  setItemDelegate(new ComparedCellDelegate(this, model, lens));
  setSelectionMode(SingleSelection);
  setShowGrid(false);
  setTabKeyNavigation(false);
  setCornerButtonEnabled(false);
  setHorizontalScrollMode(ScrollPerPixel);
  setVerticalScrollMode(ScrollPerPixel);
  connect(model, &CompareModel::picturesArrived, this, &CompareTable::fitCells);
  connect(lens, &Lens::changed, this, [this] {
    viewport()->setCursor(lens_->zoom() > 1 ? Qt::OpenHandCursor : Qt::ArrowCursor);
    viewport()->update();
  });
}

QRect CompareTable::pictureRect(const QModelIndex& cell) const {
  const CellPictures* pictures = model_->pictures(cell.row(), cell.column());
  return pictures == nullptr ? QRect()
                             : Lens::placeOf(pictures->frames[0].size(), insideCell(visualRect(cell)));
}

/// By the table's own size, which neither a scroll bar nor a header changes.
void CompareTable::fitCells() {
  if (model_->rowCount() == 0) return;
  const QSize shape = model_->pictureSize().isEmpty() ? QSize(1, 1) : model_->pictureSize();
  const int titles = 4 * QFontMetrics(smallFont()).height();
  verticalHeader()->headerDataChanged(Qt::Vertical, 0, 0);  // forgets its size hint
  const QSize room((width() - verticalHeader()->sizeHint().width() - kScrollBarRoom) / model_->columnCount(),
                   (height() - titles) / std::min(model_->rowCount(), kRowsInSight));
  const int cellWidth = std::max(kNarrowestCell, shape.scaled(room, Qt::KeepAspectRatio).width());
  horizontalHeader()->setDefaultSectionSize(cellWidth);
  verticalHeader()->setDefaultSectionSize((cellWidth - 2 * kCellMargin) * shape.height() / shape.width() +
                                          2 * kCellMargin);
  horizontalHeader()->headerDataChanged(Qt::Horizontal, 0, 0);
  updateGeometries();
}

bool CompareTable::viewportEvent(QEvent* event) {
  const bool scrolls = event->type() == QEvent::Wheel &&
                       !static_cast<QWheelEvent*>(event)->modifiers().testFlag(Qt::ControlModifier);
  return (!scrolls && lens_->steer(event, [this](QPoint at) { return pictureRect(indexAt(at)); })) ||
         QTableView::viewportEvent(event);
}

void CompareTable::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Space || event->key() == Qt::Key_Comma || event->key() == Qt::Key_Period) {
    event->ignore();  // they pause the clips and scrub the trajectories
  } else if (!lens_->steer(event, {})) {
    QTableView::keyPressEvent(event);
  }
}

void CompareTable::resizeEvent(QResizeEvent* event) {
  QTableView::resizeEvent(event);
  fitCells();
}

}  // namespace calotype::ui
