#include "ui/pages/shortcuts_dialog.h"

#include <algorithm>

#include "ui/widgets/elements.h"
#include "ui/widgets/row_table.h"

namespace calotype::ui {
namespace {

/// The present page's come first, after those that work everywhere.
QList<RowTable::Row> shortcutRows(const QWidget* window, const QStackedWidget* pages) {
  QList<RowTable::Row> rows;
  const auto add = [&](const QString& place, const QList<QAction*>& actions) {
    for (const QAction* action : actions) {
      const QString keys = QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText);
      const RowTable::Row row = {place + keys + action->iconText(),
                                 {{place, "muted"}, {action->iconText()}, {keys}}};
      if (!keys.isEmpty() && std::ranges::count(rows, row.key, &RowTable::Row::key) == 0) rows << row;
    }
  };
  add(ShortcutsDialog::tr("Everywhere"), window->actions());
  for (int turn = 0; turn < pages->count(); ++turn) {
    const QWidget* page = pages->widget((pages->currentIndex() + turn) % pages->count());
    add(page->accessibleName(), page->findChildren<QAction*>());
  }
  return rows;
}

}  // namespace

ShortcutsDialog::ShortcutsDialog(QWidget* window, const QStackedWidget* pages) : QDialog(window) {
  setWindowTitle(tr("Keyboard shortcuts"));
  setAttribute(Qt::WA_DeleteOnClose);
  const QList<RowTable::Row> rows = shortcutRows(window, pages);
  QLineEdit* search = makeLineEdit(tr("Find a shortcut"), tr("Find a page, an action or a key"));
  auto* table =
      new RowTable(tr("Shortcuts"), {{tr("Page")}, {tr("Action"), Qt::AlignLeft, true}, {tr("Keys")}});
  table->setRows(rows);
  QFrame* card = makeFrame("card");
  card->setLayout(makeColumn({table}));
  card->layout()->setContentsMargins(6, 4, 6, 6);
  QPushButton* close = makeButton(tr("Close"));
  QHBoxLayout* bottom = makeRow({close});
  bottom->insertWidget(
      0, makeParagraph(tr("Tab and Shift+Tab reach every control. Space presses one."), "help"), 1);
  QVBoxLayout* column = makeColumn({search, card, makeHolder(bottom)}, 10);
  column->setContentsMargins(14, 14, 14, 14);
  setLayout(column);
  resize(560, 600);

  connect(close, &QPushButton::clicked, this, &QDialog::accept);
  connect(search, &QLineEdit::textChanged, table, [table, rows](const QString& wanted) {
    QList<RowTable::Row> found = rows;
    found.removeIf([&](const RowTable::Row& row) { return !row.key.contains(wanted, Qt::CaseInsensitive); });
    table->setRows(found);
  });
}

}  // namespace calotype::ui
