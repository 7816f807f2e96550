#pragma once

#include <QAction>
#include <QBoxLayout>
#include <QComboBox>
#include <QFormLayout>
#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSlider>
#include <QSpinBox>
#include <QTabBar>
#include <QToolButton>

// The small parts that pages are made of. A `role` picks a rule of resources/themes/studio.qss. Labels made
// here never take text for HTML.
namespace calotype::ui {

/// Of a line edit, a combo box and a spin box.
inline constexpr int kFieldHeight = 28;

/// Sets a property that the style sheet selects on, and restyles the widget.
void setStyleProperty(QWidget* widget, const char* name, const QVariant& value);
/// The name that a screen reader says, and the one that tests find it by.
template <class Widget>
Widget* named(Widget* widget, const QString& name) {
  widget->setAccessibleName(name);
  return widget;
}

QLabel* makeLabel(const QString& text = {}, const char* role = "");
QLabel* makeParagraph(const QString& text = {}, const char* role = "");
QFrame* makeFrame(const char* role);
QPushButton* makeButton(const QString& text, const QIcon& icon = {}, const char* role = "");
QToolButton* makeIconButton(const QString& name, const QIcon& icon);
/// Buttons that follow an action's text, icon and state, and show its shortcut in their tool tip.
QPushButton* makeButton(QAction* action, const char* role = "");
QToolButton* makeIconButton(QAction* action);
/// Adds an action to `owner`. Its shortcut works while that widget is visible.
QAction* makeAction(QWidget* owner, const QString& text, const QIcon& icon = {},
                    const QKeySequence& shortcut = {});
/// One choice of a few, side by side.
QTabBar* makeSegments(const QString& name, const QStringList& choices);
QSlider* makeSlider(const QString& name);
/// The wheel scrolls past it rather than changing it.
QComboBox* makeComboBox(const QString& name);
/// `zero` is shown in place of 0.
QSpinBox* makeSpinBox(const QString& name, int least, int most, const QString& zero = {});
QLineEdit* makeLineEdit(const QString& name, const QString& placeholder);
/// Labels on the left, and fields that take the rest.
QFormLayout* makeForm();
/// Adds a row whose label lines up with the first line of its field.
void addFormRow(QFormLayout* form, const QString& label, QWidget* field);
/// A widget that only holds a layout.
QWidget* makeHolder(QLayout* layout);
QScrollArea* makeScrollArea(QWidget* content);
QWidget* makeIconView(const QIcon& icon, int side);

/// Layouts without margins. A null widget is a stretch.
QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets = {}, int spacing = 8);
QVBoxLayout* makeColumn(std::initializer_list<QWidget*> widgets = {}, int spacing = 8);

/// One line that ends in an ellipsis, with the whole text as its tool tip, rather than widen the window.
class ElidedLabel : public QLabel {
 public:
  explicit ElidedLabel(const char* role = "");
  QSize sizeHint() const override;
  QSize minimumSizeHint() const override;

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
};

/// Says why a place is empty, and what would fill it.
class EmptyState : public QWidget {
 public:
  explicit EmptyState(const QString& icon);
  void setText(const QString& title, const QString& advice);

 private:
  QLabel* title_;
  QLabel* advice_;
};

}  // namespace calotype::ui
