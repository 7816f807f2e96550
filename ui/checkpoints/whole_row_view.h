#pragma once

#include <QTableView>

#include "ui/widgets/elements.h"

namespace calotype::ui {

/// Rows chosen whole, in the studio's look. Tab leaves it, and letters are free for shortcuts.
class WholeRowView : public QTableView {
  Q_OBJECT

 public:
  static constexpr int kTextInset = 8;

  WholeRowView(const QString& name, QAbstractItemModel* model, int rowHeight);

  /// Shown over the rows while there are none.
  void setEmptyText(const QString& title, const QString& advice);
  void keyboardSearch(const QString& /*search*/) override {}
  /// The background and the text of a cell, for delegates.
  static void paintCell(QPainter* painter, const QStyleOptionViewItem& option, const QString& text,
                        int alignment, const QString& color);

 protected:
  QModelIndex moveCursor(CursorAction action, Qt::KeyboardModifiers keys) override;
  void paintEvent(QPaintEvent* event) override;
  void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

 private:
  EmptyState* empty_;
};

}  // namespace calotype::ui
