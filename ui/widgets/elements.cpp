#include "ui/widgets/elements.h"

#include <QHelpEvent>
#include <QPainter>
#include <QStyle>
#include <QStyleOptionButton>
#include <QStylePainter>
#include <QStyledItemDelegate>
#include <QToolTip>
#include <QWheelEvent>

#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

/// Qt leaves two pixels between a button's icon and its text, and a style sheet cannot change that.
class SpacedButton : public QPushButton {
 public:
  QSize sizeHint() const override {
    const QSize size = QPushButton::sizeHint();
    return icon().isNull() ? size : size + QSize(fontMetrics().horizontalAdvance(' '), 0);
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QStyleOptionButton option;
    initStyleOption(&option);
    if (!icon().isNull()) option.text.prepend(' ');
    QStylePainter(this).drawControl(QStyle::CE_PushButton, option);
  }
};

class SteadyComboBox : public QComboBox {
 protected:
  void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

class IconView : public QWidget {
 public:
  explicit IconView(QIcon icon) : icon_(std::move(icon)) {}

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    QPainter painter(this);
    icon_.paint(&painter, rect());
  }

 private:
  QIcon icon_;
};

void followAction(QAbstractButton* button, QAction* action) {
  const auto copy = [button, action] {
    const QString keys = action->shortcut().toString(QKeySequence::NativeText);
    button->setText(action->iconText());
    button->setAccessibleName(action->iconText());
    button->setIcon(action->icon());
    button->setEnabled(action->isEnabled());
    button->setCheckable(action->isCheckable());
    button->setChecked(action->isChecked());
    button->setToolTip(keys.isEmpty() ? action->toolTip() : QString("%1 (%2)").arg(action->toolTip(), keys));
  };
  copy();
  QObject::connect(action, &QAction::changed, button, copy);
  QObject::connect(button, &QAbstractButton::clicked, action, &QAction::trigger);
}

template <class Layout>
Layout* makeBox(std::initializer_list<QWidget*> widgets, int spacing) {
  auto* layout = new Layout;
  layout->setContentsMargins({});
  layout->setSpacing(spacing);
  for (QWidget* widget : widgets) widget != nullptr ? layout->addWidget(widget) : layout->addStretch(1);
  return layout;
}

}  // namespace

void setStyleProperty(QWidget* widget, const char* name, const QVariant& value) {
  if (widget->property(name) == value) return;
  widget->setProperty(name, value);
  widget->style()->unpolish(widget);
  widget->style()->polish(widget);
  widget->update();
}

QLabel* makeLabel(const QString& text, const char* role) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  label->setProperty("role", role);
  return label;
}

QLabel* makeParagraph(const QString& text, const char* role) {
  QLabel* label = makeLabel(text, role);
  label->setWordWrap(true);
  label->setMinimumWidth(1);  // a long path must not widen the window
  return label;
}

QFrame* makeFrame(const char* role) {
  auto* frame = new QFrame;
  frame->setProperty("role", role);
  return frame;
}

QPushButton* makeButton(const QString& text, const QIcon& icon, const char* role) {
  auto* button = named(new SpacedButton, text);
  button->setText(text);
  button->setIcon(icon);
  button->setProperty("role", role);
  button->setFocusPolicy(Qt::TabFocus);
  return button;
}

QToolButton* makeIconButton(const QString& name, const QIcon& icon) {
  auto* button = named(new QToolButton, name);
  button->setIcon(icon);
  button->setToolTip(name);
  return button;
}

QPushButton* makeButton(QAction* action, const char* role) {
  QPushButton* button = makeButton({}, {}, role);
  followAction(button, action);
  return button;
}

QToolButton* makeIconButton(QAction* action) {
  auto* button = new QToolButton;
  followAction(button, action);
  return button;
}

QAction* makeAction(QWidget* owner, const QString& text, const QIcon& icon, const QKeySequence& shortcut) {
  auto* action = new QAction(icon, text, owner);
  action->setShortcut(shortcut);
  action->setAutoRepeat(false);
  action->setIconVisibleInMenu(false);
  owner->addAction(action);
  return action;
}

QTabBar* makeSegments(const QString& name, const QStringList& choices) {
  auto* bar = named(new QTabBar, name);
  bar->setProperty("role", "segments");
  bar->setDrawBase(false);
  bar->setExpanding(false);
  bar->setUsesScrollButtons(false);
  for (const QString& choice : choices) bar->addTab(choice);
  return bar;
}

QSlider* makeSlider(const QString& name) {
  return named(new QSlider(Qt::Horizontal), name);
}

QComboBox* makeComboBox(const QString& name) {
  auto* box = named(new SteadyComboBox, name);
  box->setFocusPolicy(Qt::StrongFocus);
  box->setItemDelegate(new QStyledItemDelegate(box));  // the default one ignores the style sheet
  return box;
}

QSpinBox* makeSpinBox(const QString& name, int least, int most, const QString& zero) {
  auto* box = named(new QSpinBox, name);
  box->setRange(least, most);
  box->setSpecialValueText(zero);
  return box;
}

QLineEdit* makeLineEdit(const QString& name, const QString& placeholder) {
  auto* line = named(new QLineEdit, name);
  line->setPlaceholderText(placeholder);
  return line;
}

QFormLayout* makeForm() {
  auto* form = new QFormLayout;
  form->setContentsMargins({});
  form->setHorizontalSpacing(14);
  form->setVerticalSpacing(8);
  form->setLabelAlignment(Qt::AlignLeft | Qt::AlignTop);
  form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
  return form;
}

void addFormRow(QFormLayout* form, const QString& label, QWidget* field) {
  QLabel* caption = makeLabel(label, "muted");
  caption->setFixedHeight(kFieldHeight);
  form->addRow(caption, field);
}

QWidget* makeHolder(QLayout* layout) {
  auto* holder = new QWidget;
  holder->setLayout(layout);
  return holder;
}

QScrollArea* makeScrollArea(QWidget* content) {
  auto* area = new QScrollArea;
  content->setProperty("role", "bare");
  area->setWidget(content);
  area->setWidgetResizable(true);
  area->setFocusPolicy(Qt::NoFocus);
  area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  return area;
}

QWidget* makeIconView(const QIcon& icon, int side) {
  auto* view = new IconView(icon);
  view->setFixedSize(side, side);
  return view;
}

QHBoxLayout* makeRow(std::initializer_list<QWidget*> widgets, int spacing) {
  return makeBox<QHBoxLayout>(widgets, spacing);
}

QVBoxLayout* makeColumn(std::initializer_list<QWidget*> widgets, int spacing) {
  return makeBox<QVBoxLayout>(widgets, spacing);
}

ElidedLabel::ElidedLabel(const char* role) {
  setTextFormat(Qt::PlainText);
  setProperty("role", role);
}

QSize ElidedLabel::sizeHint() const {
  ensurePolished();
  const QString line = asOneLine(text());
  return line == text() ? QLabel::sizeHint() : fontMetrics().size(Qt::TextSingleLine, line);
}

QSize ElidedLabel::minimumSizeHint() const {
  return {0, fontMetrics().height()};
}

bool ElidedLabel::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip || sizeHint().width() <= width()) return QLabel::event(event);
  QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainToolTip(text()), this);
  return true;
}

void ElidedLabel::paintEvent(QPaintEvent* /*event*/) {
  const QString line = asOneLine(text());
  const bool fits = fontMetrics().horizontalAdvance(line) <= width();
  QPainter(this).drawText(rect(), static_cast<int>(alignment()) | Qt::TextSingleLine,
                          fits ? line : fontMetrics().elidedText(line, Qt::ElideRight, width()));
}

EmptyState::EmptyState(const QString& icon)
    : title_(makeParagraph({}, "muted")), advice_(makeParagraph({}, "help")) {
  title_->setAlignment(Qt::AlignCenter);
  advice_->setAlignment(Qt::AlignCenter);
  QWidget* picture = makeIconView(themeIcon(icon, "faint"), 26);
  setLayout(makeColumn({nullptr, picture, title_, advice_, nullptr}, 5));
  layout()->setAlignment(picture, Qt::AlignHCenter);
  layout()->setContentsMargins(18, 0, 18, 0);
}

void EmptyState::setText(const QString& title, const QString& advice) {
  title_->setText(title);
  advice_->setText(advice);
}

}  // namespace calotype::ui
