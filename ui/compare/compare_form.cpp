#include "ui/compare/compare_form.h"

#include <QKeyEvent>

#include "ui/models/qt_text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kMostListedModels = 6;

QWidget* makeFields(std::initializer_list<std::pair<QString, QWidget*>> fields) {
  constexpr int kLabelWidth = 88;
  QFormLayout* form = makeForm();
  form->setHorizontalSpacing(6);
  form->setVerticalSpacing(5);
  for (const auto& [label, field] : fields) {
    addFormRow(form, label, field);
    form->labelForField(field)->setMinimumWidth(kLabelWidth);
  }
  return makeHolder(form);
}

}  // namespace

CompareForm::CompareForm(RunListModel* runs)
    : list_(named(new QListWidget, tr("Compared models"))),
      picker_(new ModelPicker(runs, Qt::Vertical)),
      base_(named(new QCheckBox(tr("The untouched base too")), tr("The untouched base too"))),
      kind_(makeSegments(tr("Rows are"), {tr("Prompts"), tr("Classes")})),
      subjects_(named(new QPlainTextEdit, tr("Prompts or classes"))),
      seeds_(makeLineEdit(tr("Seeds"), tr("0, 1, 2"))),
      weights_(makeComboBox(tr("Weights"))),
      strengths_(makeLineEdit(tr("LoRA strengths"), tr("0.5, 1"))),
      guidances_(makeLineEdit(tr("Guidances"), tr("1, 2.5, 4"))),
      steps_(makeLineEdit(tr("Step counts"), tr("4, 20"))),
      negative_(makeLineEdit(tr("Negative prompt"), tr("None"))),
      image_(makeLineEdit(tr("Picture to start from"), tr("None"))),
      width_(makeSpinBox(tr("Width"), 0, 16384, tr("Their own"))),
      height_(makeSpinBox(tr("Height"), 0, 16384, tr("Their own"))),
      trajectory_(makeSpinBox(tr("Trajectory frames"), 0, 64, tr("None"))) {
  setLayout(makeColumn({makeColumnsPart(), makeRowsPart(), makeAxesPart(), makeCellsPart(), nullptr}, 12));
  layout()->setContentsMargins(0, 0, 8, 0);
  for (QLineEdit* line : {seeds_, strengths_, guidances_, steps_, negative_, image_})
    connect(line, &QLineEdit::editingFinished, this, &CompareForm::edited);
  for (QLineEdit* line : {seeds_, strengths_, guidances_, steps_})
    line->setPlaceholderText(tr("Such as %1").arg(line->placeholderText()));
  for (QSpinBox* box : {width_, height_, trajectory_})
    connect(box, &QSpinBox::editingFinished, this, &CompareForm::edited);
  setRequest({});
}

QWidget* CompareForm::makeColumnsPart() {
  QPushButton* add = makeButton(tr("Add as a column"), themeIcon("plus"));
  QToolButton* up = makeIconButton(tr("Move the model up"), themeIcon("chevron-up"));
  QToolButton* down = makeIconButton(tr("Move the model down"), themeIcon("chevron"));
  QToolButton* remove = makeIconButton(tr("Remove the model"), themeIcon("close"));
  listTools_ = {up, down, remove};
  list_->setProperty("role", "choices");
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list_->setTextElideMode(Qt::ElideMiddle);
  list_->installEventFilter(this);
  base_->setToolTip(tr("What the first checkpoint was trained from"));
  add->setEnabled(false);
  connect(picker_, &ModelPicker::chosen, add, [add] { add->setEnabled(true); });
  connect(picker_, &ModelPicker::typingChanged, add,
          [this, add] { add->setEnabled(picker_->hasTypedModel() || picker_->choice().has_value()); });
  connect(add, &QPushButton::clicked, this, [this] {
    picker_->chooseTyped();
    const std::optional<ModelChoice> choice = picker_->choice();
    if (!choice) return;
    const auto listed = std::ranges::find(std::as_const(models_), choice->model, &ModelChoice::model);
    const auto place = static_cast<int>(listed - models_.cbegin());
    if (place == models_.size()) models_ << *choice;
    listModels(place);
    emit edited();
  });
  connect(up, &QToolButton::clicked, this, [this] { moveModel(-1); });
  connect(down, &QToolButton::clicked, this, [this] { moveModel(1); });
  connect(remove, &QToolButton::clicked, this, &CompareForm::removeModel);
  connect(base_, &QCheckBox::clicked, this, &CompareForm::edited);
  QWidget* heading = makeHolder(makeRow({makeLabel(tr("Columns"), "heading"), nullptr, up, down, remove}, 0));
  return makeHolder(makeColumn({heading, list_, picker_, add, base_}, 6));
}

QWidget* CompareForm::makeRowsPart() {
  subjects_->setPlaceholderText(tr("One a line. Empty takes those of the first run's previews."));
  subjects_->setTabChangesFocus(true);
  subjects_->setFixedHeight(5 * fontMetrics().lineSpacing() + 14);
  subjects_->installEventFilter(this);
  connect(subjects_, &QPlainTextEdit::textChanged, this, [this] { hasOwnSubjects_ = true; });
  connect(kind_, &QTabBar::currentChanged, this, [this] {
    hasOwnSubjects_ = true;
    emit edited();
  });
  QWidget* heading = makeHolder(makeRow({makeLabel(tr("Rows"), "heading"), nullptr, kind_}));
  return makeHolder(makeColumn({heading, subjects_, makeFields({{tr("Seeds"), seeds_}})}, 6));
}

QWidget* CompareForm::makeAxesPart() {
  weights_->addItem(tr("EMA if kept"), QStringList());
  weights_->addItem(tr("Live"), QStringList{"live"});
  weights_->addItem(tr("EMA and live"), QStringList{"ema", "live"});
  connect(weights_, &QComboBox::activated, this, &CompareForm::edited);
  return makeHolder(
      makeColumn({makeLabel(tr("Axes"), "heading"), makeFields({{tr("Weights"), weights_},
                                                                {tr("LoRA strength"), strengths_},
                                                                {tr("Guidance"), guidances_},
                                                                {tr("Steps"), steps_}})},
                 6));
}

QWidget* CompareForm::makeCellsPart() {
  QToolButton* browse = makeIconButton(tr("Choose a picture"), themeIcon("picture"));
  image_->setToolTip(tr("A picture to edit, to continue as a clip, or to reconstruct"));
  trajectory_->setSuffix(tr(" frames"));
  trajectory_->setToolTip(tr("Each is decoded twice, so fewer are quicker to draw"));
  connect(browse, &QToolButton::clicked, this, [this] {
    askForPath(this, {.title = tr("Choose a picture")}, [this](const QString& file) {
      image_->setText(file);
      emit edited();
    });
  });
  return makeHolder(makeColumn({makeLabel(tr("Every cell"), "heading"),
                                makeFields({{tr("Negative"), negative_},
                                            {tr("Picture"), makeHolder(makeRow({image_, browse}, 2))},
                                            {tr("Width"), width_},
                                            {tr("Height"), height_},
                                            {tr("Trajectory"), trajectory_}})},
                               6));
}

CompareRequest CompareForm::request() const {
  QStringList subjects;
  for (const QString& line : subjects_->toPlainText().split('\n')) {
    if (hasOwnSubjects_ && !line.trimmed().isEmpty()) subjects << line.trimmed();
  }
  return {.models = models_,
          .withBase = base_->isChecked(),
          .subjectsAreClasses = kind_->currentIndex() == 1,
          .subjects = subjects,
          .image = image_->text().trimmed(),
          .weights = weights_->currentData().toStringList(),
          .seeds = seeds_->text(),
          .strengths = strengths_->text(),
          .guidances = guidances_->text(),
          .steps = steps_->text(),
          .negative = negative_->text(),
          .width = width_->value(),
          .height = height_->value(),
          .trajectoryFrames = trajectory_->value()};
}

void CompareForm::setRequest(const CompareRequest& request) {
  const QSignalBlocker quiet(this);
  models_ = request.models;
  listModels(0);
  base_->setChecked(request.withBase);
  kind_->setCurrentIndex(int{request.subjectsAreClasses});
  subjects_->setPlainText(request.subjects.join('\n'));
  hasOwnSubjects_ = !request.subjects.isEmpty();
  image_->setText(request.image);
  weights_->setCurrentIndex(std::max(0, weights_->findData(request.weights)));
  seeds_->setText(request.seeds);
  strengths_->setText(request.strengths);
  guidances_->setText(request.guidances);
  steps_->setText(request.steps);
  negative_->setText(request.negative);
  width_->setValue(request.width);
  height_->setValue(request.height);
  trajectory_->setValue(request.trajectoryFrames);
}

void CompareForm::offerRows(const std::vector<GridRow>& rows) {
  if (!request().subjects.isEmpty() || (hasOwnSubjects_ && subjects_->hasFocus())) return;
  const QSignalBlocker quiet(this);
  QStringList lines;
  for (const GridRow& row : rows) {
    if (row.prompt || row.label) lines << toQt(row.prompt ? *row.prompt : *row.label).replace('\n', ' ');
  }
  lines.removeDuplicates();
  if (subjects_->toPlainText() != lines.join('\n')) subjects_->setPlainText(lines.join('\n'));
  kind_->setCurrentIndex(!rows.empty() && rows[0].label ? 1 : 0);
  hasOwnSubjects_ = false;
}

void CompareForm::listModels(int current) {
  list_->clear();
  for (const auto& [model, title] : std::as_const(models_))
    (new QListWidgetItem(asOneLine(title), list_))->setToolTip(plainToolTip(title + '\n' + model));
  list_->setCurrentRow(std::min(current, list_->count() - 1));
  list_->ensurePolished();
  list_->setFixedHeight(std::min(list_->count(), kMostListedModels) * std::max(0, list_->sizeHintForRow(0)) +
                        10);
  list_->setVisible(!models_.isEmpty());
  for (QWidget* tool : std::as_const(listTools_)) tool->setEnabled(!models_.isEmpty());
}

void CompareForm::moveModel(int way) {
  const int to = list_->currentRow() + way;
  if (list_->currentRow() < 0 || to < 0 || to >= models_.size()) return;
  models_.move(list_->currentRow(), to);
  listModels(to);
  emit edited();
}

void CompareForm::removeModel() {
  if (list_->currentRow() < 0) return;
  models_.removeAt(list_->currentRow());
  listModels(list_->currentRow());
  emit edited();
}

bool CompareForm::eventFilter(QObject* watched, QEvent* event) {
  if (watched == subjects_ && event->type() == QEvent::FocusOut) {
    const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
    if (reason != Qt::ActiveWindowFocusReason && reason != Qt::PopupFocusReason) emit edited();
  }
  if (watched == list_ && event->type() == QEvent::KeyPress &&
      static_cast<QKeyEvent*>(event)->key() == Qt::Key_Delete) {
    removeModel();
    return true;
  }
  return QWidget::eventFilter(watched, event);
}

}  // namespace calotype::ui
