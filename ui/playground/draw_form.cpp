#include "ui/playground/draw_form.h"

#include <QKeyEvent>
#include <QRandomGenerator>

#include "ui/models/qt_text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kRolledSeeds = 1'000'000;

QString defaultText(const Json& value) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return value.get<bool>() ? DrawForm::tr("on") : DrawForm::tr("off");
  return value.is_string() ? toQt(value.get<std::string>()) : QString::number(value.get<double>());
}

/// The widgets of a layout that take the focus, in the order in which they are read.
void collectFocusable(const QLayout* layout, QWidgetList& widgets) {
  for (int at = 0; layout != nullptr && at < layout->count(); ++at) {
    QLayoutItem* item = layout->itemAt(at);
    QWidget* widget = item->widget();
    if (widget != nullptr && (widget->focusPolicy() & Qt::TabFocus) != 0) {
      widgets << widget;
    } else {
      collectFocusable(widget != nullptr ? widget->layout() : item->layout(), widgets);
    }
  }
}

}  // namespace

DrawForm::DrawForm()
    : prompt_(named(new QPlainTextEdit, tr("Prompt"))),
      class_(makeComboBox(tr("Class"))),
      rolls_(named(new QCheckBox(tr("New each time")), tr("New seed each time"))) {
  prompt_->setTabChangesFocus(true);
  prompt_->setPlaceholderText(tr("What to draw. Return draws it"));
  prompt_->setFixedHeight(4 * prompt_->fontMetrics().lineSpacing() + 16);
  prompt_->installEventFilter(this);
  rolls_->setChecked(true);

  QVBoxLayout* column =
      makeColumn({addCell("prompt", tr("Prompt"), prompt_), addLine("negative", tr("Negative prompt")),
                  addCell("label", tr("Class"), class_), addFileLine("image", tr("Picture")),
                  addFileLine("image-2", tr("Second picture")), addLine("seed", tr("Seed"), rolls_)});
  column->addLayout(makeRow({addLine("steps", tr("Steps")), addLine("guidance", tr("Guidance"))}));
  column->addLayout(makeRow(
      {addLine("width", tr("Width")), addLine("height", tr("Height")), addLine("frames", tr("Frames"))}));
  column->addLayout(
      makeRow({addChoices("weights", tr("Weights"), {{tr("Averaged (EMA)"), ""}, {tr("Live"), "live"}}),
               addLine("lora-strength", tr("LoRA strength"))}));
  QPushButton* more = makeButton(tr("More settings"), themeIcon("chevron"), "flat");
  QWidget* further = makeFurtherSettings();
  column->addLayout(makeRow({more, nullptr}));
  column->addWidget(further);
  column->addStretch(1);
  setLayout(column);
  further->hide();

  connect(more, &QPushButton::clicked, this, [more, further] {
    further->setVisible(further->isHidden());
    more->setIcon(themeIcon(further->isHidden() ? "chevron" : "chevron-up"));
  });
  connect(static_cast<QLineEdit*>(entries_["seed"].input), &QLineEdit::textEdited, this,
          [this](const QString& text) { rolls_->setChecked(text.isEmpty()); });
  describe(Json::object());
}

QWidget* DrawForm::makeFurtherSettings() {
  options_ = new QGridLayout;
  options_->setSpacing(8);
  QVBoxLayout* column = makeColumn();
  column->addLayout(options_);
  column->addWidget(makeLabel(tr("These load the model again"), "caption"));
  column->addWidget(addFileLine("lora", tr("Add a LoRA")));
  column->addLayout(makeRow({addChoices("device", tr("Device"), {{tr("Automatic"), ""}, {tr("CPU"), "cpu"}}),
                             addLine("threads", tr("CPU threads"))}));
  column->addWidget(
      addChoices("frozen-weights", tr("Keep weights as"),
                 {{tr("In their file"), ""}, {"bf16", "bf16"}, {"int8", "int8"}, {"fp8", "fp8"}}));
  return makeHolder(column);
}

QWidget* DrawForm::addCell(const QString& key, const QString& label, QWidget* input, QWidget* beside) {
  QLabel* caption = new ElidedLabel("help");
  caption->setText(label);
  QHBoxLayout* row = makeRow({input}, 6);
  if (beside != nullptr) row->addWidget(beside);
  QVBoxLayout* column = makeColumn({caption}, 3);
  column->addLayout(row);
  QWidget* cell = makeHolder(column);
  QSizePolicy equallyWide(QSizePolicy::Ignored, QSizePolicy::Fixed);
  equallyWide.setHorizontalStretch(1);
  cell->setSizePolicy(equallyWide);
  entries_[key] = {input, caption, cell};
  return cell;
}

QWidget* DrawForm::addLine(const QString& key, const QString& label, QWidget* beside) {
  QLineEdit* line = makeLineEdit(label, {});
  connect(line, &QLineEdit::returnPressed, this, &DrawForm::submitted);
  return addCell(key, label, line, beside);
}

QWidget* DrawForm::addFileLine(const QString& key, const QString& label) {
  QToolButton* browse = makeIconButton(tr("%1: choose a file").arg(label), themeIcon("folder"));
  QWidget* cell = addLine(key, label, browse);
  auto* line = static_cast<QLineEdit*>(entries_[key].input);
  connect(browse, &QToolButton::clicked, this, [line] {
    askForPath(line, {.title = line->accessibleName()}, [line](const QString& path) { line->setText(path); });
  });
  return cell;
}

QWidget* DrawForm::addChoices(const QString& key, const QString& label,
                              const QList<std::pair<QString, QString>>& choices) {
  QComboBox* box = makeComboBox(label);
  for (const auto& [text, value] : choices) box->addItem(text, value);
  return addCell(key, label, box);
}

void DrawForm::offerGpu(int index, const QString& name) {
  auto* box = static_cast<QComboBox*>(entries_["device"].input);
  const QString value = QString::number(index);
  if (box->findData(value) < 0) box->addItem({}, value);
  box->setItemText(box->findData(value), tr("GPU %1: %2").arg(value, name));
}

void DrawForm::describe(const Json& facts) {
  DrawValues typed = values();
  const QString family = toQt(facts.value("family", ""));
  if (std::exchange(family_, family) != family) {
    typed.removeIf([](const DrawValues::iterator& entry) {
      return entry.key().startsWith("set.") ||
             QStringList{"steps", "guidance", "width", "height", "frames"}.contains(entry.key());
    });
  }
  typed["prompt"] = prompt_->toPlainText();
  class_->clear();
  for (const Json& name : facts.value("classes", Json::array()))
    class_->addItem(asOneLine(toQt(name.get<std::string>())), QString::number(class_->count()));

  const bool readsPrompts = facts.value("reads_prompts", false);
  const bool denoises = readsPrompts || class_->count() > 0;
  const Json defaults = facts.value("defaults", Json::object());
  const auto offerNumber = [&](const char* key, bool applies) {
    offer(key, applies, defaultText(defaults.value(key, Json())));
  };
  offer("prompt", readsPrompts);
  offer("negative", readsPrompts, tr("What to steer away from"));
  offer("label", class_->count() > 0);
  for (const char* key : {"seed", "steps", "guidance"}) offerNumber(key, denoises);
  for (const char* key : {"width", "height"}) {
    offerNumber(key, !defaults.empty());
    if (facts.value("image", "") == "original") offer(key, true, tr("The picture's"));
  }
  offerNumber("frames", defaults.value("frames", 0) > 0);
  offer("weights", facts.value("has_average", false));
  offer("lora-strength", facts.value("has_lora", false), "1");
  offer("lora", true, tr("A file, a run or a checkpoint"));
  offer("threads", true, tr("One a core"));
  offerPictures(facts);
  offerOptions(denoises ? facts.value("options", Json::array()) : Json::array());
  setValues(typed);
  orderTabs();
}

void DrawForm::offer(const QString& key, bool applies, const QString& placeholder) {
  Entry& entry = entries_[key];
  entry.applies = applies;
  entry.cell->setVisible(applies);
  if (auto* line = qobject_cast<QLineEdit*>(entry.input)) line->setPlaceholderText(placeholder);
}

void DrawForm::offerPictures(const Json& facts) {
  const std::string use = facts.value("image", "none");
  const bool isNeeded = facts.value("needs_image", false);
  const bool startsClip = use == "first_frame";
  offer("image", use != "none", isNeeded ? tr("Needed") : tr("Optional"));
  offer("image-2", use == "reference" || (startsClip && isNeeded), tr("Optional"));
  const auto rename = [this](const QString& key, const QString& name) {
    entries_[key].label->setText(name);
    entries_[key].input->setAccessibleName(name);
  };
  rename("image", startsClip           ? tr("First frame")
                  : use == "reference" ? tr("Picture to edit or refer to")
                                       : tr("Picture to reconstruct"));
  rename("image-2", startsClip ? tr("Last frame") : tr("Second picture"));
}

void DrawForm::offerOptions(const Json& options) {
  for (const QString& key : entries_.keys()) {
    if (key.startsWith("set.")) delete entries_.take(key).cell;
  }
  int place = 0;
  for (const Json& option : options) {
    const QString key = "set." + toQt(option.value("name", ""));
    const QString label = toQt(option.value("label", ""));
    const QString usual = defaultText(option.value("default", Json()));
    QList<std::pair<QString, QString>> choices = {
        {usual.isEmpty() ? tr("Default") : tr("Default: %1").arg(usual), ""}};
    for (const std::string& name : option.value("choices", std::vector<std::string>()))
      choices.emplace_back(toQt(name), toQt(name));
    if (option.value("type", "") == "boolean")
      choices += decltype(choices){{tr("on"), "true"}, {tr("off"), "false"}};
    QWidget* cell = choices.size() > 1 ? addChoices(key, label, choices) : addLine(key, label);
    cell->setToolTip(plainToolTip(toQt(option.value("help", ""))));
    options_->addWidget(cell, place / 2, place % 2);
    offer(key, true, usual);
    ++place;
  }
}

/// The options are made anew for each model, which would put them last in the window.
void DrawForm::orderTabs() {
  QWidgetList widgets;
  collectFocusable(layout(), widgets);
  for (qsizetype at = 1; at < widgets.size(); ++at) setTabOrder(widgets[at - 1], widgets[at]);
}

QString DrawForm::valueOf(const QString& key) const {
  QWidget* input = entries_[key].input;
  if (const auto* box = qobject_cast<QComboBox*>(input)) return box->currentData().toString();
  return input == prompt_ ? prompt_->toPlainText() : static_cast<QLineEdit*>(input)->text().trimmed();
}

DrawValues DrawForm::values() const {
  DrawValues values;
  for (const auto& [key, entry] : entries_.asKeyValueRange()) {
    if (entry.applies && (key == "prompt" || !valueOf(key).isEmpty())) values[key] = valueOf(key);
  }
  return values;
}

void DrawForm::setValues(const DrawValues& values) {
  for (const auto& [key, entry] : std::as_const(entries_).asKeyValueRange()) {
    const QString value = values.value(key);
    if (valueOf(key) == value) continue;  // the cursor and the undo stack stay
    if (auto* box = qobject_cast<QComboBox*>(entry.input)) {
      if (key == "device" && box->findData(value) < 0) box->addItem(tr("GPU %1").arg(value), value);
      box->setCurrentIndex(std::max(0, box->findData(value)));
    } else if (auto* line = qobject_cast<QLineEdit*>(entry.input)) {
      line->setText(value);
    } else {
      prompt_->setPlainText(value);
    }
  }
}

QString DrawForm::subject() const {
  if (class_->count() > 0) return class_->currentText();
  if (!entries_["prompt"].applies) return valueOf("image").section('/', -1);
  return valueOf("prompt").isEmpty() ? tr("The empty prompt") : valueOf("prompt");
}

void DrawForm::focusSubject() {
  for (const char* key : {"image", "label", "prompt"}) {
    if (entries_[key].applies) entries_[key].input->setFocus();
  }
}

void DrawForm::rollSeed() {
  static_cast<QLineEdit*>(entries_["seed"].input)
      ->setText(QString::number(QRandomGenerator::global()->bounded(kRolledSeeds)));
}

bool DrawForm::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::KeyPress) return false;
  const auto* press = static_cast<QKeyEvent*>(event);
  if ((press->key() != Qt::Key_Return && press->key() != Qt::Key_Enter) ||
      press->modifiers().testFlag(Qt::ShiftModifier))
    return false;
  emit submitted();
  return true;
}

}  // namespace calotype::ui
