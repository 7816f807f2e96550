#pragma once

#include <QAbstractButton>
#include <QApplication>
#include <QLineEdit>
#include <QTest>

#include "ui/pages/main_window.h"
#include "ui/pages/monitor_page.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::test {

void moveMouse(QWidget* widget, const QPoint& position);
/// Of the first picture, as it is on the screen.
int firstGrey(ui::PictureGrid* grid);

/// Works a real studio window as a user does: by what is visible, with the mouse and the keys.
class Driver {
 public:
  /// Only a window that resumes a session remembers its own.
  enum class Session { None, Resumed };

  explicit Driver(Session session = Session::None, const QString& target = {});

  ui::MainWindow& window() { return window_; }
  /// The visible widget of that type and accessible name, or null.
  template <class Widget>
  Widget* find(const QString& name) {
    for (Widget* widget : window_.findChildren<Widget*>()) {
      if (widget->isVisible() && widget->accessibleName() == name) return widget;
    }
    return nullptr;
  }
  /// These wait for their widget to be there and enabled, and fail the test if it never is.
  void click(const QString& button);
  void typeInField(const QString& key, const QString& text);
  void typeIn(const QString& name, const QString& text);
  void choose(const QString& box, const QString& startOfItem);
  void answer(const QString& buttonOfDialog);
  void chooseFile(const QString& path);
  void chooseTab(const QString& name, int tab);
  void chooseRun(int row);
  void press(const QString& shortcut);

  /// A part of the form's row for a key, or null.
  template <class Widget>
  Widget* inField(const QString& key, const QString& name = {}) {
    const auto* row = window_.findChild<QWidget*>(key);
    return row != nullptr ? row->findChild<Widget*>(name) : nullptr;
  }
  /// Whether a visible label holds the text.
  bool shows(const QString& text);
  const ui::MonitorPage& monitor() { return *window_.findChild<ui::MonitorPage*>(); }
  RunStatus status() { return monitor().watcher().status().value_or(RunStatus{{.state = RunState::Queued}}); }
  /// The class of the first visible control that a screen reader could not name, if there is one.
  QString unnamedControl();
  /// What is wrong with going round the active window by Tab, and by Shift+Tab, if anything: a control that
  /// keeps the focus, or one that never gets it.
  QString tabOrderFault();

 private:
  void activate();

  ui::MainWindow window_;
};

}  // namespace calotype::test
