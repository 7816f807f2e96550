#include "ui/wizard/wizard_page.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/paths.h"
#include "core/families/catalog.h"
#include "core/run/status.h"
#include "ui/models/run_list_model.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr QSize kLargestWizard(1400, 820);
constexpr int kMostWizardSteps = 100'000'000;

QComboBox* makeNarrowBox(const QString& name) {
  QComboBox* box = makeComboBox(name);
  box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return box;
}

/// Under names that tell them apart. Reads the disk.
std::vector<RunStatus> runsOfFamily(const std::string& family) {
  std::vector<RunStatus> runs = list_runs();
  const QStringList names = distinctRunNames(runs);
  for (int at = 0; at < names.size(); ++at) runs[at].name = names[at].toStdString();
  std::erase_if(runs, [&](const RunStatus& run) {
    try {
      return run.remote || !run.checkpoint_step || family_catalog().identify(run.path) != family;
    } catch (const InputError&) {
      return true;
    }
  });
  return runs;
}

}  // namespace

WizardPage::WizardPage(HostModel* hosts)
    : hosts_(hosts),
      form_(makeForm()),
      goal_(makeNarrowBox(tr("Goal"))),
      goalHelp_(makeParagraph({}, "help")),
      folder_(new FolderField),
      model_(makeNarrowBox(tr("Model to train"))),
      modelHelp_(makeParagraph({}, "help")),
      base_(makeNarrowBox(tr("Run to start from"))),
      name_(makeLineEdit(tr("Name of the run"), tr("The folder's name"))),
      trigger_(makeLineEdit(tr("Trigger word"), tr("Optional. It goes before every caption"))),
      steps_(makeSpinBox(tr("Steps to train"), 1, kMostWizardSteps)),
      findings_(new FindingsView(&check_)),
      failure_(new Banner(tr("New run failure"))),
      progress_(new ElidedLabel("muted")),
      data_(makeAction(this, tr("Look at the data"), themeIcon("place-data"))),
      edit_(makeAction(this, tr("Open in the editor"), themeIcon("settings"), tr("Ctrl+E"))),
      options_(makeAction(this, tr("Launch options…"), themeIcon("server"), tr("Ctrl+Shift+Return"))),
      train_(makeAction(this, tr("Train"), themeIcon("play", "onAccent"), tr("Ctrl+Return"))) {
  failure_->addCloseButton();
  QHBoxLayout* halves = makeRow({}, 10);
  halves->addWidget(makeChoices(), 9);
  halves->addWidget(findings_, 10);
  QVBoxLayout* column = makeColumn({makeLabel(tr("New run from a folder"), "title"), failure_}, 10);
  column->addWidget(makeHolder(halves), 1);
  column->addWidget(makeFooter());
  QWidget* sheet = makeHolder(column);
  sheet->setMaximumSize(kLargestWizard);
  QHBoxLayout* centred = makeRow({nullptr, nullptr}, 0);
  centred->insertWidget(1, sheet, 1000);
  QVBoxLayout* page = makeColumn({nullptr}, 0);
  page->insertLayout(0, centred, 1000);
  page->setContentsMargins(16, 14, 16, 14);
  setLayout(page);

  acceptDroppedFolders(
      this, [this](const QString& folder) { chooseFolder(folder); },
      [this](bool isOver) { setStyleProperty(folder_, "hovered", isOver); });
  connect(goal_, &QComboBox::currentIndexChanged, this, &WizardPage::listModels);
  connect(model_, &QComboBox::currentIndexChanged, this, &WizardPage::showModel);
  connect(base_, &QComboBox::currentIndexChanged, this, &WizardPage::check);
  connect(folder_, &FolderField::changed, this, &WizardPage::check);
  for (QLineEdit* line : {name_, trigger_}) connect(line, &QLineEdit::textChanged, this, &WizardPage::check);
  connect(steps_, &QSpinBox::valueChanged, this, &WizardPage::check);
  connect(placement_, &PlacementFields::changed, this, &WizardPage::check);
  connect(placement_, &PlacementFields::hostsAsked, this, &WizardPage::hostsAsked);
  connectLaunch();
  refreshActions();
}

QWidget* WizardPage::makeChoices() {
  base_->setPlaceholderText(tr("You have no such run yet"));
  steps_->setGroupSeparatorShown(true);
  addFormRow(form_, tr("Goal"), makeHolder(makeColumn({goal_, goalHelp_}, 4)));
  addFormRow(form_, tr("Folder"), folder_);
  addFormRow(form_, tr("Model"), makeHolder(makeColumn({model_, modelHelp_}, 4)));
  addFormRow(form_, tr("Start from"), base_);
  placement_ = new PlacementFields(hosts_, form_, this);
  addFormRow(form_, tr("Name"), name_);
  addFormRow(form_, tr("Trigger word"), trigger_);
  addFormRow(form_, tr("Steps"), steps_);
  // So that the fields stay where they are when the longest label comes or goes.
  form_->labelForField(name_)->setMinimumWidth(form_->labelForField(trigger_)->sizeHint().width());
  form_->setRowVisible(base_, false);
  form_->setVerticalSpacing(10);
  QVBoxLayout* column = makeColumn({makeHolder(form_), nullptr}, 0);
  column->setContentsMargins(15, 15, 15, 10);
  QFrame* card = makeFrame("card");
  card->setLayout(makeColumn({makeScrollArea(makeHolder(column))}));
  return card;
}

QWidget* WizardPage::makeFooter() {
  data_->setToolTip(tr("See every picture as the trainer will, and edit captions"));
  edit_->setToolTip(tr("Change any other setting first"));
  options_->setToolTip(tr("Train on several GPUs, in the queue or under Slurm"));
  QHBoxLayout* row =
      makeRow({makeButton(data_), makeButton(edit_), makeButton(options_), makeButton(train_, "primary")}, 6);
  progress_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  row->insertWidget(2, progress_, 1);
  return makeHolder(row);
}

void WizardPage::connectLaunch() {
  connect(&check_, &DraftCheck::changed, this, &WizardPage::refreshActions);
  connect(data_, &QAction::triggered, this, [this] { emit dataAsked(check_.draft()->file); });
  connect(edit_, &QAction::triggered, this, [this] {
    emit editAsked(check_.draft()->text, placement_->host().isEmpty() ? placement_->device() : QStringList());
  });
  connect(options_, &QAction::triggered, this,
          [this] { emit optionsAsked(check_.draft()->file, placement_->launchChoices()); });
  connect(train_, &QAction::triggered, this, [this] {
    failure_->hide();
    launcher_.trainFile(check_.draft()->file, placement_->trainOptions());
    check_.cancel();  // it would compete with the run
  });
  connect(&launcher_, &Launcher::busyChanged, this, [this](bool busy) {
    progress_->setText(busy ? tr("Starting…") : QString());
    refreshActions();
  });
  connect(&launcher_, &Launcher::progressed, progress_, &QLabel::setText);
  connect(&launcher_, &Launcher::launched, this, &WizardPage::launched);
  connect(&launcher_, &Launcher::failed, this,
          [this](const QString& message) { failure_->present(Banner::Tone::Error, aboutDraft(message)); });
}

void WizardPage::showEvent(QShowEvent* /*event*/) {
  std::exchange(wasShown_, true) ? listBases() : load();
}

void WizardPage::load() {
  placement_->examine();
  inBackground(
      this, [] { return std::pair(readGoals(recipes_folder()), findGoalRecipes(recipes_folder())); },
      [this](auto found) {
        std::tie(goals_, recipes_) = std::move(found);
        for (const Goal& goal : goals_) goal_->addItem(themeIcon(goal.icon), goal.title, goal.key);
        applyWishes();
      },
      [this](const QString& message) { failure_->present(Banner::Tone::Error, asSentence(message)); });
}

void WizardPage::chooseGoal(const QString& key) {
  if (wishes_.value("goal") != key) wishes_.remove("model");
  wishes_["goal"] = key;
  applyWishes();
}

void WizardPage::chooseFolder(const QString& folder) {
  folder_->setFolder(folder);
}

QVariantMap WizardPage::state() const {
  QVariantMap state = {{"goal", goal_->currentData()},
                       {"model", model_->currentData()},
                       {"steps", steps_->value()},
                       {"host", placement_->host()},
                       {"copiesData", placement_->copiesData()}};
  state.insert(wishes_);
  state.insert({{"folder", folder_->folder()}, {"name", name_->text()}, {"trigger", trigger_->text()}});
  return state;
}

void WizardPage::restore(const QVariantMap& state) {
  folder_->setFolder(state.value("folder").toString());
  name_->setText(state.value("name").toString());
  trigger_->setText(state.value("trigger").toString());
  wishes_ = state;
  applyWishes();
}

void WizardPage::applyWishes() {
  if (goals_.empty()) return;
  const QVariantMap wishes = std::exchange(wishes_, {});
  const auto choose = [&](QComboBox* box, const char* key) {
    const int row = box->findData(wishes.value(key).toString());
    if (row >= 0) box->setCurrentIndex(row);
    return row >= 0;
  };
  choose(goal_, "goal");
  if (choose(model_, "model") && wishes.value("steps").toInt() > 0) steps_->setValue(wishes["steps"].toInt());
  if (wishes.value("host").toString().isEmpty()) return;
  hosts_->reload([page = QPointer(this), wishes] {
    if (page) page->placement_->choose(wishes["host"].toString(), wishes.value("copiesData", true).toBool());
  });
}

const GoalRecipe* WizardPage::recipe() const {
  const auto found = std::ranges::find(recipes_, toPath(model_->currentData().toString()), &Recipe::file);
  return found == recipes_.end() ? nullptr : &*found;
}

void WizardPage::listModels() {
  const Goal& goal = goals_.at(goal_->currentIndex());
  goalHelp_->setText(goal.description);
  model_->clear();
  for (const GoalRecipe& offered : recipes_) {
    if (offered.goal == goal.key) model_->addItem(offered.title, toQt(offered.file));
  }
}

void WizardPage::showModel() {
  const GoalRecipe* chosen = recipe();
  modelHelp_->setText(chosen != nullptr ? chosen->description : QString());
  form_->setRowVisible(base_, chosen != nullptr && chosen->startsFromRun);
  form_->setRowVisible(trigger_, chosen != nullptr && chosen->readsText);
  if (chosen != nullptr) steps_->setValue(chosen->steps);
  base_->clear();
  listBases();
  check();
}

void WizardPage::listBases() {
  const GoalRecipe* chosen = recipe();
  if (chosen == nullptr || !chosen->startsFromRun) return;
  inBackground(
      this, [family = chosen->family] { return runsOfFamily(family); },
      [this, chosen](const std::vector<RunStatus>& runs) {
        if (chosen != recipe()) return;
        const QVariant before = base_->currentData();
        {
          const QSignalBlocker quiet(base_);
          base_->clear();
          for (const RunStatus& run : runs) {
            base_->addItem(tr("%1, step %2").arg(toQt(run.name), formatCount(*run.checkpoint_step)),
                           toQt(run.path));
          }
          base_->setCurrentIndex(std::max(0, base_->findData(before)));
        }
        check();
      },
      [this](const QString& message) { failure_->present(Banner::Tone::Error, asSentence(message)); });
}

void WizardPage::check() {
  const GoalRecipe* chosen = recipe();
  const bool isHere = placement_->host().isEmpty();
  const QString missing = folder_->folder().isEmpty() ? tr("Drop a folder anywhere on this page")
                          : chosen == nullptr         ? tr("Choose a model")
                          : chosen->startsFromRun && base_->currentIndex() < 0
                              ? tr("First train a small %1 from scratch").arg(chosen->group)
                              : QString();
  if (missing.isEmpty()) {
    check_.follow({.recipe = chosen->text,
                   .folder = folder_->folder(),
                   .name = name_->text().trimmed(),
                   .triggerWord = chosen->readsText ? trigger_->text().trimmed() : QString(),
                   .base = toPath(base_->currentData().toString()),
                   .steps = steps_->value(),
                   .checkpoints = chosen->checkpoints},
                  placement_->checkOptions(), isHere);
  } else {
    check_.clear();
  }
  findings_->present({.placement = placement_->placement(),
                      .mayDownload = chosen != nullptr && chosen->startsFromHub,
                      .isDataOnHost = !isHere && !placement_->copiesData(),
                      .missing = missing});
  refreshActions();
}

void WizardPage::refreshActions() {
  const bool hasDraft = check_.draft().has_value();
  const bool hasFailed = check_.state() == DraftCheck::State::Failed;
  // What fails here may do on a host, which checks it again.
  const bool mayTrain = hasDraft && !launcher_.isBusy() && (!hasFailed || !placement_->host().isEmpty());
  data_->setEnabled(hasDraft);
  edit_->setEnabled(hasDraft);
  options_->setEnabled(mayTrain);
  train_->setEnabled(mayTrain);
}

}  // namespace calotype::ui
