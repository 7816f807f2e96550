#include "ui/widgets/row_table.h"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

#include <algorithm>

#include "ui/models/qt_text.h"
#include "ui/widgets/theme.h"

namespace calotype::ui {
namespace {

enum CellRole { kRowKeyRole = Qt::UserRole, kCellColorRole, kCellShareRole };
constexpr int kCellPadding = 8;

/// Looks its colours up as it paints, so that it follows the theme.
class CellDelegate : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    return {option.fontMetrics.horizontalAdvance(index.data().toString()) + 2 * kCellPadding + 2,
            option.fontMetrics.height() + 18};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    painter->save();
    painter->fillRect(option.rect,
                      themeColor(option.state.testFlag(QStyle::State_Selected) ? "accentWash" : "surface"));
    painter->fillRect(option.rect.adjusted(0, option.rect.height() - 1, 0, 0), themeColor("grid"));
    const QRect area = option.rect.adjusted(kCellPadding, 0, -kCellPadding, 0);
    painter->setPen(themeColor(index.data(kCellColorRole).toString()));
    painter->drawText(area, index.data(Qt::TextAlignmentRole).toInt() | Qt::TextSingleLine,
                      option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight, area.width()));
    if (const QVariant share = index.data(kCellShareRole); share.isValid()) {
      QRectF bar(area.left(), area.bottom() - 6, area.width(), 2);
      painter->fillRect(bar, themeColor("faint", 0.3));
      bar.setWidth(bar.width() * std::clamp(share.toDouble(), 0.0, 1.0));
      painter->fillRect(bar, themeColor("accent"));
    }
    painter->restore();
  }
};

}  // namespace

RowTable::RowTable(const QString& name, const QList<Column>& columns) {
  setAccessibleName(name);
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setItemDelegate(new CellDelegate(this));
  setColumnCount(static_cast<int>(columns.size()));
  header()->setStretchLastSection(false);
  header()->setSectionsMovable(false);
  for (int at = 0; at < columns.size(); ++at) {
    headerItem()->setText(at, columns[at].title);
    headerItem()->setData(at, Qt::TextAlignmentRole, (columns[at].alignment | Qt::AlignVCenter).toInt());
    header()->setSectionResizeMode(
        at, columns[at].stretches ? QHeaderView::Stretch : QHeaderView::ResizeToContents);
  }
}

void RowTable::setRows(const QList<Row>& rows) {
  const QVariant chosen = selectedRow() < 0 ? QVariant() : selectedItems().front()->data(0, kRowKeyRole);
  clearSelection();
  while (topLevelItemCount() > rows.size()) delete takeTopLevelItem(topLevelItemCount() - 1);
  while (topLevelItemCount() < rows.size()) addTopLevelItem(new QTreeWidgetItem);
  for (int row = 0; row < rows.size(); ++row) {
    QTreeWidgetItem* item = topLevelItem(row);
    item->setData(0, kRowKeyRole, rows[row].key);
    for (int column = 0; column < rows[row].cells.size(); ++column) {
      const Cell& cell = rows[row].cells[column];
      item->setText(column, cell.text);
      item->setData(column, Qt::TextAlignmentRole, headerItem()->data(column, Qt::TextAlignmentRole));
      item->setData(column, kCellColorRole, cell.color);
      item->setData(column, kCellShareRole, cell.share ? QVariant(*cell.share) : QVariant());
      if (header()->sectionResizeMode(column) == QHeaderView::Stretch)
        item->setToolTip(column, plainToolTip(cell.text));
    }
    item->setSelected(chosen == rows[row].key);
  }
}

int RowTable::selectedRow() const {
  return selectedItems().isEmpty() ? -1 : indexOfTopLevelItem(selectedItems().front());
}

}  // namespace calotype::ui
