#pragma once

#include <QDialog>
#include <QStackedWidget>

namespace calotype::ui {

/// Lists the keys of every action in the window, under the accessible name of the page that it belongs to.
class ShortcutsDialog : public QDialog {
  Q_OBJECT

 public:
  ShortcutsDialog(QWidget* window, const QStackedWidget* pages);
};

}  // namespace calotype::ui
