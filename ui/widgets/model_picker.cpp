#include "ui/widgets/model_picker.h"

#include <set>

#include "core/checkpoints/listing.h"
#include "core/run/checkpoint_index.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

/// Those that a mirror has heard of.
std::set<int64_t> stepsKeptOnHost(const RunFolder& mirror) {
  std::set<int64_t> steps;
  for (const CheckpointRecord& record : list_checkpoints(mirror)) steps.insert(record.step);
  return steps;
}

QString listingKey(const RunStatus& run) {
  return QString("%1 %2 ")
             .arg(run.checkpoint_step.value_or(-1))
             .arg(run.remote ? run.remote->fetched_step.value_or(-1) : -1) +
         toQt(run.path);
}

}  // namespace

ModelPicker::ModelPicker(RunListModel* runs, Qt::Orientation orientation)
    : runs_(runs),
      runBox_(makeComboBox(tr("Model"))),
      checkpointBox_(makeComboBox(tr("Checkpoint"))),
      typed_(makeLineEdit(tr("Folder, file or hub name"), tr("A folder, a file or a hub name"))),
      note_(makeParagraph({}, "help")) {
  QToolButton* folder = makeIconButton(tr("Choose a model's folder"), themeIcon("folder"));
  QToolButton* file = makeIconButton(tr("Choose a model's file"), themeIcon("file"));
  typedRow_ = makeHolder(makeRow({typed_, folder, file}, 4));
  runBox_->setPlaceholderText(tr("Choose a model"));
  checkpointBox_->setPlaceholderText(tr("Checkpoint"));
  runBox_->addItem(tr("A folder, file or hub name…"));
  runBox_->setCurrentIndex(-1);
  for (QComboBox* box : {runBox_, checkpointBox_}) {
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(14);
  }
  const std::initializer_list<QWidget*> fields = {runBox_, checkpointBox_, typedRow_};
  QVBoxLayout* column = makeColumn({note_}, 4);
  column->insertLayout(
      0, orientation == Qt::Horizontal ? static_cast<QBoxLayout*>(makeRow(fields)) : makeColumn(fields));
  setLayout(column);
  setFocusProxy(runBox_);
  note_->hide();

  connect(runBox_, &QComboBox::activated, this, &ModelPicker::chooseRun);
  connect(checkpointBox_, &QComboBox::activated, this, &ModelPicker::chooseCheckpoint);
  connect(typed_, &QLineEdit::returnPressed, this, &ModelPicker::chooseTyped);
  connect(typed_, &QLineEdit::textChanged, this, &ModelPicker::typingChanged);
  connect(folder, &QToolButton::clicked, this, [this] { browse(true); });
  connect(file, &QToolButton::clicked, this, [this] { browse(false); });
  connect(runs, &RunListModel::refreshed, this, &ModelPicker::followRuns);
  followRuns();
}

std::vector<ModelPicker::Checkpoint> ModelPicker::checkpointsOf(const RunStatus& run) {
  const RunFolder folder(run.path);
  const std::vector<int64_t> here = steps_in(folder.checkpoints());
  std::set<int64_t> steps = run.remote ? stepsKeptOnHost(folder) : std::set<int64_t>();
  if (run.remote && run.checkpoint_step) steps.insert(*run.checkpoint_step);
  steps.insert(here.begin(), here.end());
  std::vector<Checkpoint> checkpoints;
  checkpoints.reserve(steps.size());
  for (const int64_t step : steps) checkpoints.push_back({step, std::ranges::binary_search(here, step)});
  std::ranges::reverse(checkpoints);
  return checkpoints;
}

void ModelPicker::setChoice(const ModelChoice& choice) {
  dropChoice();
  if (!choice.model.isEmpty()) choice_ = choice;
  showChoice();
}

void ModelPicker::chooseNewestOf(const fs::path& run) {
  if (const int row = runBox_->findData(toQt(run)); row >= 0) {
    runBox_->setCurrentIndex(row);
    chooseRun();
    return;
  }
  const ModelChoice unlisted = {toQt(run), toQt(run.filename())};
  setChoice(unlisted);
  announce(unlisted);
}

std::optional<RunStatus> ModelPicker::shownRun() const {
  const QModelIndex index = runs_->indexOf(toPath(runBox_->currentData().toString()));
  return index.isValid() ? std::optional(runs_->statusAt(index.row())) : std::nullopt;
}

void ModelPicker::followRuns() {
  const QStringList names = runs_->distinctNames();
  bool isSame = runBox_->count() == names.size() + 1;
  for (int row = 0; isSame && row < names.size(); ++row)
    isSame = runBox_->itemText(row) == names[row] &&
             runBox_->itemData(row).toString() == toQt(runs_->statusAt(row).path);
  if (!isSame) {
    const bool wasOther = runBox_->currentIndex() == runBox_->count() - 1;
    const QVariant shown = runBox_->currentData();
    while (runBox_->count() > 1) runBox_->removeItem(0);
    for (int row = 0; row < names.size(); ++row) {
      runBox_->insertItem(row, names[row], toQt(runs_->statusAt(row).path));
      runBox_->setItemData(row, runs_->index(row).data(Qt::ToolTipRole), Qt::ToolTipRole);
    }
    const int row = wasOther ? runBox_->count() - 1 : shown.isValid() ? runBox_->findData(shown) : -1;
    runBox_->setCurrentIndex(row);
    if (!isPlaced_ || (shown.isValid() && row < 0)) showChoice();
  }
  showFields();
  if (const auto run = shownRun(); run && listingKey(*run) != listedFor_) listCheckpoints();
}

void ModelPicker::showChoice() {
  const fs::path path = choice_ ? toPath(choice_->model) : fs::path();
  int row = choice_ ? runBox_->findData(choice_->model) : -1;
  if (row < 0 && path.parent_path().filename() == "checkpoints")
    row = runBox_->findData(toQt(path.parent_path().parent_path()));
  isPlaced_ = row >= 0 || !choice_;
  if (!isPlaced_) typed_->setText(toQt(path));
  runBox_->setCurrentIndex(isPlaced_ ? row : runBox_->count() - 1);
  showFields();
  listCheckpoints();
}

void ModelPicker::showFields() {
  const bool isOther = runBox_->currentIndex() == runBox_->count() - 1;
  typedRow_->setVisible(isOther);
  checkpointBox_->setVisible(!isOther);
  checkpointBox_->setEnabled(!checkpoints_.empty());
}

void ModelPicker::chooseRun() {
  dropChoice();
  wantsNewest_ = shownRun().has_value();
  showFields();
  listCheckpoints();
  if (!wantsNewest_) typed_->setFocus();
  emit typingChanged();
}

void ModelPicker::listCheckpoints() {
  const std::optional<RunStatus> run = shownRun();
  listedFor_ = run ? listingKey(*run) : QString();
  if (checkpoints_.empty()) checkpointBox_->setPlaceholderText(run ? tr("Looking…") : tr("Checkpoint"));
  if (!run) return;
  inBackground(
      this, [run = *run] { return checkpointsOf(run); },
      [this, key = listedFor_](std::vector<Checkpoint> checkpoints) {
        if (key == listedFor_) showCheckpoints(std::move(checkpoints));
      },
      [this, key = listedFor_](const QString& message) {
        if (key == listedFor_) explain(asSentence(message));
      });
}

void ModelPicker::showCheckpoints(std::vector<Checkpoint> checkpoints) {
  const std::optional<RunStatus> run = shownRun();
  if (!run) return;
  const QVariant shown = choice_ ? choice_->model : checkpointBox_->currentData();
  checkpoints_ = std::move(checkpoints);
  checkpointBox_->clear();
  checkpointBox_->setPlaceholderText(checkpoints_.empty() ? tr("No checkpoint yet") : tr("Checkpoint"));
  for (const auto& [step, isHere] : checkpoints_) {
    QStringList words = {tr("Step %1").arg(formatCount(step))};
    if (checkpointBox_->count() == 0) words << tr("newest");
    if (!isHere) words << tr("on %1").arg(hostsText(*run));
    checkpointBox_->addItem(words.join(" · "), toQt(checkpoint_at(RunFolder(run->path), step).path()));
  }
  checkpointBox_->setCurrentIndex(shown == runBox_->currentData() ? 0 : checkpointBox_->findData(shown));
  showFields();
  if (wantsNewest_ && !checkpoints_.empty()) chooseCheckpoint(0);
}

void ModelPicker::chooseCheckpoint(int row) {
  const std::optional<RunStatus> run = shownRun();
  if (!run) return;
  fetch_.cancel();
  wantsNewest_ = false;
  checkpointBox_->setCurrentIndex(row);
  const auto [step, isHere] = checkpoints_.at(row);
  const ModelChoice choice = {checkpointBox_->currentData().toString(),
                              tr("%1, step %2").arg(runBox_->currentText(), formatCount(step))};
  if (isHere) {
    announce(choice);
    return;
  }
  choice_.reset();
  explain(tr("Fetching step %1 from %2…").arg(formatCount(step), hostsText(*run)));
  const auto fetched = [this, choice](const QString&) {
    announce(choice);
    listCheckpoints();
  };
  const auto failed = [this](const QString& message) {
    explain(tr("Could not fetch it. %1").arg(asSentence(message)));
  };
  fetch_ = runCalotype(this, {"fetch", toQt(run->path), "--step", QString::number(step)}, fetched, failed)
               .disposable();
}

QString ModelPicker::typedModel() const {
  const QString model = typed_->text().trimmed();
  return model.startsWith('-') ? QString("./" + model) : model;  // or a command would take it for a flag
}

bool ModelPicker::hasTypedModel() const {
  const bool isOther = runBox_->currentIndex() == runBox_->count() - 1;
  return isOther && !typedModel().isEmpty() && (!choice_ || choice_->model != typedModel());
}

void ModelPicker::chooseTyped() {
  if (!hasTypedModel()) return;
  const QString model = typedModel();
  isPlaced_ = true;
  const QString name = model.section('/', -1, -1, QString::SectionSkipEmpty);
  announce({model, name.isEmpty() ? model : name});
}

void ModelPicker::browse(bool forFolder) {
  askForPath(this,
             {.kind = forFolder ? FileQuestion::Kind::Folder : FileQuestion::Kind::File,
              .title = tr("Choose a model")},
             [this](const QString& path) {
               typed_->setText(path);
               chooseTyped();
             });
}

void ModelPicker::dropChoice() {
  fetch_.cancel();
  choice_.reset();
  checkpoints_.clear();
  checkpointBox_->clear();
  wantsNewest_ = false;
  isPlaced_ = true;
  explain({});
}

void ModelPicker::announce(const ModelChoice& choice) {
  explain({});
  choice_ = choice;
  emit chosen(choice);
}

void ModelPicker::explain(const QString& text) {
  note_->setText(text);
  note_->setVisible(!text.isEmpty());
}

}  // namespace calotype::ui
