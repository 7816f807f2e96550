#pragma once

#include <QTreeWidget>

#include <optional>

namespace calotype::ui {

/// A table of plain text whose rows are replaced whole, again and again.
class RowTable : public QTreeWidget {
  Q_OBJECT

 public:
  struct Column {
    QString title;
    Qt::Alignment alignment = Qt::AlignLeft;
    bool stretches = false;
  };
  struct Cell {
    QString text;
    QString color = "text";       ///< of the theme
    std::optional<double> share;  ///< drawn as a bar under the text
  };
  struct Row {
    QString key;  ///< the selection stays with it
    QList<Cell> cells;
  };

  RowTable(const QString& name, const QList<Column>& columns);

  void setRows(const QList<Row>& rows);
  /// -1 if none is.
  int selectedRow() const;
};

}  // namespace calotype::ui
