#include "ui/widgets/field_row.h"

#include <QGridLayout>
#include <QMenu>

#include "core/config/yaml_text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kFieldLabelWidth = 128;

QString defaultText(const Field& field) {
  if (field.default_value.is_null() || (field.is_list && field.default_value.empty())) return {};
  return toFieldText(field, parse_yaml(to_yaml_value(field.default_value)));
}

QString placeholderOf(const Field& field) {
  if (QString text = defaultText(field); !text.isEmpty()) return text;
  if (field.required) return FieldRow::tr("Required");
  if (field.type == FieldType::Record && !field.members.empty())
    return toQt("{" + field.members[0].key + ": …}, …");
  return field.is_list ? FieldRow::tr("None; separate with commas") : FieldRow::tr("Not set");
}

}  // namespace

FieldRow::FieldRow(ConfigDocument* config, Field field)
    : config_(config),
      field_(std::move(field)),
      input_(named(makeInput(), toQt(field_.label))),
      reset_(makeIconButton(tr("Reset %1").arg(toQt(field_.label)), themeIcon("reset", "faint"))),
      problem_(makeParagraph({}, "problem")) {
  setObjectName(toQt(field_.key));
  input_->installEventFilter(this);
  QLabel* label = makeParagraph(toQt(field_.label));
  label->setFixedWidth(kFieldLabelWidth);
  label->setAlignment(Qt::AlignTop);
  label->setContentsMargins(0, 6, 0, 0);
  label->setToolTip(plainToolTip(toQt(field_.key + ": " + field_.allowed())));
  problem_->setObjectName("problem");
  problem_->hide();
  reset_->setToolTip(tr("Use the default"));
  QSizePolicy keepsItsPlace = reset_->sizePolicy();
  keepsItsPlace.setRetainSizeWhenHidden(true);
  reset_->setSizePolicy(keepsItsPlace);
  connect(reset_, &QToolButton::clicked, this, [this] {
    isTyping_ = false;
    config_->removeField(field_);
  });

  QHBoxLayout* inputs = makeRow({input_}, 2);
  if (field_.type == FieldType::Path && !field_.is_list) inputs->addWidget(makeBrowseButton());
  auto* grid = new QGridLayout(this);
  grid->setContentsMargins({});
  grid->setHorizontalSpacing(4);
  grid->setVerticalSpacing(3);
  grid->addWidget(label, 0, 0, 3, 1);
  grid->addLayout(inputs, 0, 1);
  grid->addWidget(reset_, 0, 2);
  grid->addWidget(problem_, 1, 1, 1, 2);
  grid->addWidget(makeParagraph(toQt(field_.help).remove('`'), "help"), 2, 1, 1, 2);
  grid->setColumnStretch(1, 1);
}

QWidget* FieldRow::makeInput() {
  if (field_.type == FieldType::Boolean && !field_.is_list) {
    switch_ = new QCheckBox;
    connect(switch_, &QCheckBox::clicked, this,
            [this](bool on) { config_->setField(field_, on ? "true" : "false"); });
    return switch_;
  }
  if (!field_.choices.empty() && !field_.is_list) {
    choices_ = makeComboBox({});
    choices_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(choices_, &QComboBox::textActivated, this,
            [this](const QString& choice) { config_->setField(field_, choice); });
    return choices_;
  }
  line_ = new QLineEdit;
  line_->setMaxLength(std::numeric_limits<int>::max());
  // An emptied field keeps its line in the text until the user moves on, so retyping it does not move it.
  connect(line_, &QLineEdit::textEdited, this, [this](const QString& text) {
    isTyping_ = true;
    config_->setField(field_, text);
  });
  connect(line_, &QLineEdit::editingFinished, this, [this] {
    if (std::exchange(isTyping_, false) && line_->text().trimmed().isEmpty()) config_->removeField(field_);
  });
  connect(config_, &ConfigDocument::opened, this, [this] { isTyping_ = false; });
  return line_;
}

QToolButton* FieldRow::makeBrowseButton() {
  QToolButton* button = makeIconButton(tr("Browse for %1").arg(toQt(field_.label)), themeIcon("folder"));
  auto* menu = new QMenu(this);
  menu->addAction(tr("Choose a folder…"), this, [this] { browse(true); });
  menu->addAction(tr("Choose a file…"), this, [this] { browse(false); });
  connect(button, &QToolButton::clicked, menu,
          [menu, button] { menu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
  return button;
}

void FieldRow::browse(bool forFolder) {
  const Json& present = config_->settings().get(field_.key);
  askForPath(this,
             {.kind = forFolder ? FileQuestion::Kind::Folder : FileQuestion::Kind::File,
              .title = toQt(field_.label),
              .start = present.is_string() ? toQt(present.get<std::string>()) : QDir::homePath()},
             [this](const QString& path) {
               isTyping_ = false;
               config_->setField(field_, path);
             });
}

void FieldRow::refresh() {
  field_ = *config_->settings().schema().find(field_.key);  // defaults and choices depend on other keys
  QStringList messages;
  for (const Problem& problem : config_->problems()) {
    if (problem.key != field_.key) continue;
    const QString message = toQt(problem.message);
    const QString subject = toQt(field_.key) + ' ';
    messages << asSentence(
        message.startsWith(subject) ? toQt(field_.label) + ' ' + message.mid(subject.size()) : message);
  }
  problem_->setText(messages.join('\n'));
  problem_->setVisible(!messages.isEmpty());
  input_->setAccessibleDescription((messages + QStringList{toQt(field_.help)}).join(' '));
  setStyleProperty(input_, "invalid", !messages.isEmpty());

  const std::optional<QString> typed = config_->fieldText(field_);
  reset_->setVisible((typed && !field_.required) || config_->isRefused(field_.key));
  showValue(typed);
}

void FieldRow::showValue(const std::optional<QString>& typed) {
  const Json& value = config_->settings().get(field_.key);
  if (switch_ != nullptr) {
    switch_->setChecked(value == true);
    switch_->setText(value == true ? tr("On") : tr("Off"));
  } else if (choices_ != nullptr) {
    QStringList names;
    for (const std::string& choice : field_.choices) names << toQt(choice);
    if (choices_->property("names") != names) {
      choices_->setProperty("names", names);
      choices_->clear();
      choices_->addItems(names);
    }
    choices_->setPlaceholderText(typed.value_or(placeholderOf(field_)));
    const QString chosen = typed.value_or(value.is_string() ? toQt(value.get<std::string>()) : QString());
    choices_->setCurrentIndex(choices_->findText(chosen, Qt::MatchFixedString));
    setStyleProperty(choices_, "unset", !typed);
  } else {
    line_->setPlaceholderText(placeholderOf(field_));
    const bool isUsers = isTyping_ || config_->isRefused(field_.key);
    if (isUsers || line_->text() == typed.value_or("")) return;
    line_->setText(typed.value_or(""));
    line_->setCursorPosition(0);
  }
}

bool FieldRow::isProminent() const {
  return field_.basic || config_->lineOf(field_.key) > 0 || !problem_->text().isEmpty() || input_->hasFocus();
}

bool FieldRow::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::FocusIn) emit focused();
  return QWidget::eventFilter(watched, event);
}

}  // namespace calotype::ui
