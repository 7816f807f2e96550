#include "ui/data/text_table.h"

#include <QHeaderView>

#include "ui/models/qt_text.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

TextTableModel::TextTableModel(QStringList titles, QObject* parent)
    : QAbstractTableModel(parent), titles_(std::move(titles)) {}

void TextTableModel::setRows(const QList<QStringList>& rows) {
  beginResetModel();
  rows_ = rows;
  endResetModel();
}

int TextTableModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int TextTableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(titles_.size());
}

QVariant TextTableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const QString text = rows_[index.row()].value(index.column());
  if (role == Qt::ToolTipRole) return plainToolTip(text);
  return role == Qt::DisplayRole ? asOneLine(text) : QVariant();
}

QVariant TextTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  return orientation == Qt::Horizontal && role == Qt::DisplayRole ? titles_.value(section) : QVariant();
}

QTableView* makeTextTable(const QString& name, TextTableModel* model) {
  auto* table = named(new QTableView, name);
  table->setModel(model);
  table->setShowGrid(false);
  table->setWordWrap(false);
  table->setTabKeyNavigation(false);
  table->setSelectionBehavior(QAbstractItemView::SelectRows);
  table->setSelectionMode(QAbstractItemView::SingleSelection);
  table->verticalHeader()->hide();
  table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
  table->horizontalHeader()->setHighlightSections(false);
  table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  return table;
}

}  // namespace calotype::ui
