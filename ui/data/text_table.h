#pragma once

#include <QAbstractTableModel>
#include <QTableView>

namespace calotype::ui {

/// Rows of plain text. Unlike a RowTable's, they cost nothing until they are in sight.
class TextTableModel : public QAbstractTableModel {
  Q_OBJECT

 public:
  TextTableModel(QStringList titles, QObject* parent);

  void setRows(const QList<QStringList>& rows);
  int rowCount(const QModelIndex& parent = {}) const override;
  int columnCount(const QModelIndex& parent = {}) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  QStringList titles_;
  QList<QStringList> rows_;
};

/// Its columns are equally wide.
QTableView* makeTextTable(const QString& name, TextTableModel* model);

}  // namespace calotype::ui
