#include "tests/ui/driver.h"

#include <QFileDialog>
#include <QListView>
#include <QMessageBox>

#include <algorithm>

#include "tests/ui/written_run.h"

namespace calotype::test {
namespace {

bool isControl(const QWidget* widget) {
  return widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 &&
         widget->focusProxy() == nullptr;
}

QString nameAndClass(const QWidget* widget) {
  return QString("%1 (%2)").arg(widget->accessibleName(), widget->metaObject()->className());
}

/// Of buttons that exclude each other, Tab reaches one and the arrows the rest.
bool isReachedByArrows(const QWidget* widget) {
  const auto* button = qobject_cast<const QAbstractButton*>(widget);
  return button != nullptr && !button->isChecked() && (button->autoExclusive() || button->group() != nullptr);
}

QString faultOfRound(QWidget* window, bool isForward) {
  QList<const QWidget*> reached;
  while (true) {
    const QWidget* before = window->focusWidget();
    // The YAML text indents on Tab, and Ctrl+Tab leaves it.
    const bool indents = isForward && before != nullptr && before->accessibleName() == "YAML text";
    QTest::keyClick(window->windowHandle(), isForward ? Qt::Key_Tab : Qt::Key_Backtab,
                    indents     ? Qt::ControlModifier
                    : isForward ? Qt::NoModifier
                                : Qt::ShiftModifier);
    const QWidget* now = window->focusWidget();
    if (now == nullptr) return "Nothing takes the focus";
    if (now == before) return nameAndClass(now) + " keeps the focus";
    if (reached.contains(now)) break;
    reached << now;
  }
  for (const QWidget* widget : window->findChildren<QWidget*>()) {
    if (isControl(widget) && widget->isEnabled() && widget->window() == window && !reached.contains(widget) &&
        !isReachedByArrows(widget))
      return nameAndClass(widget) + " is never reached";
  }
  return {};
}

}  // namespace

void moveMouse(QWidget* widget, const QPoint& position) {
  QTest::mouseMove(widget->window()->windowHandle(), widget->mapTo(widget->window(), position));
}

int firstGrey(ui::PictureGrid* grid) {
  if (grid == nullptr || grid->pictures().isEmpty()) return -1;
  return qGray(grid->grab().toImage().pixel(grid->pictureRect(0).center()));
}

Driver::Driver(Session session, const QString& target) {
  if (session == Session::Resumed) window_.resumeSession(target);
  window_.show();
  activate();
}

void Driver::activate() {
  QVERIFY(QTest::qWaitForWindowExposed(&window_, 180'000));
  window_.activateWindow();  // there is no window manager to do it
  EVENTUALLY(window_.isActiveWindow());
}

void Driver::click(const QString& button) {
  // A button that has just appeared has no size until its layout has run.
  const auto isReady = [](const QWidget* widget) {
    return widget != nullptr && widget->isEnabled() && !widget->size().isEmpty();
  };
  EVENTUALLY(isReady(find<QAbstractButton>(button)));
  auto* found = find<QAbstractButton>(button);
  // A check box may be wider than the part of it that takes clicks.
  QTest::mouseClick(found, Qt::LeftButton, {}, {8, found->height() / 2});
}

void Driver::typeInField(const QString& key, const QString& text) {
  EVENTUALLY(inField<QLineEdit>(key) && inField<QLineEdit>(key)->isVisible() &&
             inField<QLineEdit>(key)->isEnabled());
  auto* line = inField<QLineEdit>(key);
  activate();
  line->setFocus();
  QTest::keyClick(line, Qt::Key_A, Qt::ControlModifier);
  QTest::keyClick(line, Qt::Key_Backspace);
  QTest::keyClicks(line, text);
  QTest::keyClick(line, Qt::Key_Return);
}

void Driver::typeIn(const QString& name, const QString& text) {
  EVENTUALLY(find<QWidget>(name) && find<QWidget>(name)->isEnabled());
  QTest::keyClick(find<QWidget>(name), Qt::Key_A, Qt::ControlModifier);
  QTest::keyClicks(find<QWidget>(name), text);
}

void Driver::choose(const QString& box, const QString& startOfItem) {
  EVENTUALLY(find<QComboBox>(box) && find<QComboBox>(box)->findText(startOfItem, Qt::MatchStartsWith) >= 0);
  auto* choices = find<QComboBox>(box);
  const int wanted = choices->findText(startOfItem, Qt::MatchStartsWith);
  for (int presses = std::abs(wanted - choices->currentIndex()); presses > 0; --presses)
    QTest::keyClick(choices, wanted > choices->currentIndex() ? Qt::Key_Down : Qt::Key_Up);
  QCOMPARE(choices->currentIndex(), wanted);
}

void Driver::answer(const QString& buttonOfDialog) {
  const auto question = [] { return qobject_cast<QMessageBox*>(QApplication::activeModalWidget()); };
  EVENTUALLY(question());
  for (QAbstractButton* button : question()->buttons()) {
    if (button->text().remove('&') != buttonOfDialog) continue;
    QTest::mouseClick(button, Qt::LeftButton);
    return;
  }
  QFAIL(qPrintable("The dialog has no button " + buttonOfDialog));
}

void Driver::chooseFile(const QString& path) {
  const auto dialog = [] { return qobject_cast<QFileDialog*>(QApplication::activeModalWidget()); };
  EVENTUALLY(dialog());
  auto* name = dialog()->findChild<QLineEdit*>("fileNameEdit");
  name->setText(path);  // typing would raise the completer, which takes the Return
  QTest::keyClick(name, Qt::Key_Return);
}

void Driver::chooseTab(const QString& name, int tab) {
  EVENTUALLY(find<QTabBar>(name) && find<QTabBar>(name)->isEnabled());
  QTest::mouseClick(find<QTabBar>(name), Qt::LeftButton, {}, find<QTabBar>(name)->tabRect(tab).center());
}

void Driver::chooseRun(int row) {
  EVENTUALLY(find<QListView>("Runs") && find<QListView>("Runs")->model()->rowCount() > row);
  const auto* list = find<QListView>("Runs");
  QTest::mouseClick(list->viewport(), Qt::LeftButton, {},
                    list->visualRect(list->model()->index(row, 0)).center());
}

void Driver::press(const QString& shortcut) {
  activate();
  QTest::keySequence(window_.windowHandle(), QKeySequence(shortcut));
}

bool Driver::shows(const QString& text) {
  return std::ranges::any_of(window_.findChildren<QLabel*>(), [&](const QLabel* label) {
    return label->isVisible() && label->text().contains(text);
  });
}

QString Driver::unnamedControl() {
  for (const QWidget* widget : window_.findChildren<QWidget*>()) {
    if (isControl(widget) && widget->accessibleName().isEmpty()) return widget->metaObject()->className();
  }
  return {};
}

QString Driver::tabOrderFault() {
  QWidget* window =
      QApplication::activeModalWidget() != nullptr ? QApplication::activeModalWidget() : &window_;
  window->activateWindow();
  if (!QTest::qWaitForWindowActive(window, 180'000)) return "The window is never active";
  const QString fault = faultOfRound(window, true);
  return fault.isEmpty() ? faultOfRound(window, false) : fault;
}

}  // namespace calotype::test
