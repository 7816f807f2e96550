#include "ui/checkpoints/checkpoints_page.h"

#include <QDesktopServices>
#include <QHeaderView>
#include <QShortcut>
#include <QSplitter>
#include <QTimer>
#include <QUrl>

#include "ui/checkpoints/checkpoint_actions.h"
#include "ui/checkpoints/checkpoint_details.h"
#include "ui/checkpoints/checkpoint_table.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

/// On a slow disk, listing takes no more than this share of the time.
constexpr int kRestPerReading = 5;

bool fallsAtFirst(int column) {
  return column == CheckpointModel::Step || column == CheckpointModel::Size ||
         column == CheckpointModel::Saved;
}

QComboBox* makeNarrowBox(const QString& name, int letters) {
  QComboBox* box = makeComboBox(name);
  box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  box->setMinimumContentsLength(letters);
  box->setMaxVisibleItems(20);
  return box;
}

}  // namespace

CheckpointsPage::CheckpointsPage(RunListModel* runs)
    : runs_(runs),
      model_(new CheckpointModel),
      table_(new CheckpointTable(model_)),
      jobs_(new CheckpointJobs),
      actions_(new CheckpointActions(model_, jobs_, this)),
      splitter_(new QSplitter),
      summary_(new ElidedLabel("muted")),
      runBox_(makeNarrowBox(tr("Checkpoints of"), 18)),
      sortBox_(makeNarrowBox(tr("Sort by"), 11)),
      search_(makeLineEdit(tr("Search checkpoints"), tr("Search runs, notes, roles"))),
      showFolder_(makeButton(tr("Show the folder"))),
      failure_(new Banner(tr("Checkpoint failure"))),
      news_(new Banner(tr("Checkpoint news"))) {
  makeCommands();
  details_ = new CheckpointDetails({commands_.tensors, commands_.open});
  failure_->addCloseButton();
  news_->addButton(showFolder_);
  news_->addCloseButton();
  QFrame* card = makeFrame("card");
  card->setLayout(makeColumn({table_}));
  card->layout()->setContentsMargins(6, 4, 6, 6);
  splitter_->addWidget(card);
  splitter_->addWidget(details_);
  splitter_->setChildrenCollapsible(false);
  splitter_->setHandleWidth(10);
  splitter_->setSizes({7100, 2900});

  QVBoxLayout* column = makeColumn({}, 10);
  column->setContentsMargins(16, 12, 16, 14);
  column->addLayout(makeHeader());
  column->addWidget(splitter_, 1);
  for (QWidget* below : std::initializer_list<QWidget*>{jobs_, failure_, news_}) column->addWidget(below);
  setLayout(column);
  model_->setParent(this);  // after the table, which must go first
  connectParts();
  showList();
  showChoice();
}

/// Their keys are plain letters, which work while the focus is in the page but not in a text.
void CheckpointsPage::makeCommands() {
  const auto add = [this](const QString& text, const char* icon, const QString& keys, const QString& help,
                          const std::function<void()>& deed) {
    QAction* action = makeAction(this, text, icon != nullptr ? themeIcon(icon) : QIcon(), keys);
    action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    action->setShortcutVisibleInContextMenu(true);
    action->setToolTip(help);
    connect(action, &QAction::triggered, this, [this, action, deed] {
      if (!action->isEnabled()) return;
      failure_->hide();
      deed();
    });
    return action;
  };
  const auto onAll = [this](void (CheckpointActions::*deed)(const CheckpointRows&)) {
    return [this, deed] { (actions_->*deed)(table_->chosenRows()); };
  };
  const auto onOne = [this](void (CheckpointActions::*deed)(const CheckpointRow&)) {
    return [this, deed] { (actions_->*deed)(CheckpointRow(*table_->leadingRow())); };
  };
  Commands& made = commands_;
  made.compare =
      add(tr("Compare"), "place-compare", tr("C"), tr("Draw from the chosen checkpoints on the same noise"),
          onAll(&CheckpointActions::compare));
  made.play =
      add(tr("Try it"), "place-playground", tr("G"),
          tr("Draw from it in the playground, with your own prompts"), onOne(&CheckpointActions::play));
  made.evaluate = add(tr("Evaluate…"), "checkpoint-score", tr("E"), tr("Score samples against real pictures"),
                      onAll(&CheckpointActions::evaluate));
  made.exporting = add(tr("Export…"), "checkpoint-export", tr("X"), tr("Write it for other programs"),
                       onOne(&CheckpointActions::exportRow));
  made.resume = add(tr("Resume…"), "play", tr("R"), tr("Train on exactly from this step"),
                    onOne(&CheckpointActions::resume));
  made.fork = add(tr("Fork"), "checkpoint-fork", tr("F"), tr("Edit a new run that starts from these weights"),
                  onOne(&CheckpointActions::fork));
  made.fetch =
      add(tr("Fetch"), "download", tr("D"), tr("Copy it from its host"), onAll(&CheckpointActions::fetch));
  made.pin = add(tr("Pin"), "checkpoint-pin", tr("P"), tr("A pinned checkpoint is never removed"),
                 onAll(&CheckpointActions::togglePins));
  made.note = add(tr("Edit the note"), nullptr, tr("N"), {}, [this] {
    details_->note()->setFocus();
    details_->note()->moveCursor(QTextCursor::End);
  });
  made.tensors = add(tr("Inspect the tensors"), "checkpoint-tensors", tr("T"), tr("Inspect the tensors"),
                     onOne(&CheckpointActions::inspect));
  made.open = add(tr("Open the run"), "chart", tr("O"), tr("Open the run"),
                  [this] { emit runChosen(fs::path(table_->leadingRow()->run->status.path)); });
  made.remove = add(tr("Delete…"), "checkpoint-delete", tr("Del"), tr("Delete the chosen checkpoints"),
                    onAll(&CheckpointActions::remove));
  table_->addActions(actions());
  table_->setContextMenuPolicy(Qt::ActionsContextMenu);

  made.refresh = add(tr("Ask the hosts again"), "reset", tr("F5"),
                     tr("Ask the hosts for their checkpoints again"), [this] { askHosts(); });
  add(tr("Search"), nullptr, tr("/"), {}, [this] {
    search_->setFocus();
    search_->selectAll();
  })->setShortcuts({tr("/"), QKeySequence::Find});
  add(tr("Reverse the order"), nullptr, tr("V"), {}, [this] {
    const QHeaderView* header = table_->horizontalHeader();
    table_->sortByColumn(header->sortIndicatorSection(), header->sortIndicatorOrder() == Qt::AscendingOrder
                                                             ? Qt::DescendingOrder
                                                             : Qt::AscendingOrder);
  });
}

QLayout* CheckpointsPage::makeHeader() {
  runBox_->addItem(tr("All runs"), QString());
  sortBox_->addItem(tr("Newest first"), -1);
  for (int column = 0; column < CheckpointModel::ColumnCount; ++column) {
    const QString title = model_->headerData(column, Qt::Horizontal, Qt::AccessibleTextRole).toString();
    if (column != CheckpointModel::Picture)
      sortBox_->addItem(tr("By %1").arg(column == CheckpointModel::Frechet ? title : title.toLower()),
                        column);
  }
  search_->setFixedWidth(200);
  QHBoxLayout* top =
      makeRow({makeLabel(tr("Checkpoints"), "title"), summary_, search_, runBox_, sortBox_}, 6);
  top->setStretch(1, 1);
  top->insertSpacing(1, 6);
  fetch_ = makeButton(commands_.fetch);
  QHBoxLayout* buttons =
      makeRow({makeButton(commands_.compare), makeButton(commands_.play), makeButton(commands_.evaluate),
               makeButton(commands_.exporting), makeButton(commands_.resume), makeButton(commands_.fork),
               fetch_, nullptr, makeButton(commands_.pin), makeIconButton(commands_.remove)},
              6);
  QVBoxLayout* header = makeColumn({}, 10);
  header->addLayout(top);
  header->addLayout(buttons);
  return header;
}

void CheckpointsPage::connectParts() {
  connect(runs_, &RunListModel::refreshed, this, [this] {
    hasRuns_ = true;
    if (!isVisible()) return;
    listRuns();
    if (!hasAskedHosts_) askHosts();
    if (!model_->isReading() && (!sinceRead_.isValid() || sinceRead_.elapsed() >= restMilliseconds_)) read();
  });
  connect(model_, &CheckpointModel::finishedReading, this,
          [this] { restMilliseconds_ = std::min<qint64>(kRestPerReading * sinceRead_.restart(), 5000); });
  connect(model_, &CheckpointModel::arranged, this, &CheckpointsPage::showList);
  connect(table_, &CheckpointTable::choiceChanged, this, &CheckpointsPage::showChoice);
  connect(table_, &CheckpointTable::pinClicked, this,
          [this](const CheckpointRow& row) { actions_->togglePins({row}); });
  connect(table_, &CheckpointTable::doubleClicked, this, [this](const QModelIndex& index) {
    if (index.column() != CheckpointModel::Pin) commands_.tensors->trigger();
  });
  new QShortcut(Qt::Key_Return, table_, commands_.tensors, &QAction::trigger, Qt::WidgetShortcut);
  connect(table_->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
          &CheckpointsPage::showSorting);
  connect(sortBox_, &QComboBox::activated, this, [this] {
    const int column = sortBox_->currentData().toInt();
    table_->sortByColumn(column, fallsAtFirst(column) ? Qt::DescendingOrder : Qt::AscendingOrder);
  });
  connect(runBox_, &QComboBox::activated, this, [this] {
    run_ = toPath(runBox_->currentData().toString());
    applyFilter();
  });
  connect(search_, &QLineEdit::textChanged, this, &CheckpointsPage::applyFilter);
  connect(search_, &QLineEdit::returnPressed, table_, qOverload<>(&QWidget::setFocus));

  connect(details_->note(), &CheckpointNote::finished, table_, qOverload<>(&QWidget::setFocus));
  connect(details_->note(), &CheckpointNote::saved, this, &CheckpointsPage::read);
  connect(details_->note(), &CheckpointNote::failed, actions_, &CheckpointActions::failed);
  connect(actions_, &CheckpointActions::compareAsked, this, &CheckpointsPage::compareAsked);
  connect(actions_, &CheckpointActions::playAsked, this, &CheckpointsPage::playAsked);
  connect(actions_, &CheckpointActions::runChosen, this, &CheckpointsPage::runChosen);
  connect(actions_, &CheckpointActions::draftAsked, this, &CheckpointsPage::draftAsked);
  connect(actions_, &CheckpointActions::changed, this, &CheckpointsPage::read);
  connect(actions_, &CheckpointActions::failed, this,
          [this](const QString& message) { failure_->present(Banner::Tone::Error, message); });
  connect(actions_, &CheckpointActions::told, this, [this](const QString& message, const QString& folder) {
    newsFolder_ = folder;
    showFolder_->setVisible(!folder.isEmpty());
    news_->present(Banner::Tone::Info, message);
  });
  connect(showFolder_, &QPushButton::clicked, this,
          [this] { QDesktopServices::openUrl(QUrl::fromLocalFile(newsFolder_)); });
}

void CheckpointsPage::read() {
  std::vector<RunStatus> runs;
  runs.reserve(runs_->rowCount());
  for (int row = 0; row < runs_->rowCount(); ++row) runs.push_back(runs_->statusAt(row));
  sinceRead_.start();
  model_->read(std::move(runs));
}

/// The window follows only runs that have not ended. Why a host did not answer is noted in its mirrors.
void CheckpointsPage::askHosts() {
  hasAskedHosts_ = true;
  bool hasMirrors = false;
  for (int row = 0; row < runs_->rowCount(); ++row) hasMirrors |= runs_->statusAt(row).remote.has_value();
  if (!hasMirrors || std::exchange(isAskingHosts_, true)) return;
  const auto finish = [this](const QString&) {
    isAskingHosts_ = false;
    runs_->refresh();
  };
  runCalotype(this, {"sync", "--all"}, finish, finish).disposable();
}

void CheckpointsPage::showRun(const fs::path& run) {
  run_ = run;
  search_->clear();
  applyFilter();
  if (runs_->indexOf(run).isValid()) listRuns();
}

void CheckpointsPage::applyFilter() {
  if (!toChoose_) toChoose_ = table_->leadingRow() != nullptr ? table_->leadingRow()->path : QString();
  model_->filter(run_, search_->text());
}

void CheckpointsPage::showSorting() {
  sortBox_->setCurrentIndex(
      std::max(sortBox_->findData(table_->horizontalHeader()->sortIndicatorSection()), 0));
  table_->scrollToTop();
}

void CheckpointsPage::listRuns() {
  QList<std::pair<QString, QString>> items = {{tr("All runs"), {}}};
  for (int row = 0; row < runs_->rowCount(); ++row)
    items.emplace_back(runs_->distinctNames().at(row), toQt(runs_->statusAt(row).path));
  bool isSame = items.size() == runBox_->count();
  for (int at = 0; isSame && at < items.size(); ++at)
    isSame = items[at] == std::pair(runBox_->itemText(at), runBox_->itemData(at).toString());
  if (!isSame) {
    runBox_->clear();
    for (const auto& [name, path] : items) runBox_->addItem(name, path);
  }
  const int chosen = run_.empty() ? 0 : runBox_->findData(toQt(run_));
  if (chosen != runBox_->currentIndex()) runBox_->setCurrentIndex(std::max(chosen, 0));
  if (chosen >= 0) return;
  run_.clear();  // it has gone
  applyFilter();
}

void CheckpointsPage::showList() {
  if (!model_->hasRead()) {
    table_->setEmptyText(tr("Looking for checkpoints…"), {});
  } else if (!search_->text().trimmed().isEmpty()) {
    table_->setEmptyText(
        tr("No checkpoint matches"),
        tr("The search covers runs, steps, roles, hosts and notes, and the words pinned and best."));
  } else {
    table_->setEmptyText(run_.empty() ? tr("No checkpoints yet") : tr("This run has no checkpoint"),
                         tr("A run saves them as it trains, and when it ends."));
  }
  if (!toChoose_ || model_->rowCount() == 0) return;
  const QString wanted = *std::exchange(toChoose_, std::nullopt);
  if (table_->leadingRow() == nullptr && !table_->choose(wanted)) table_->choose(model_->rowAt(0).path);
  table_->scrollTo(table_->currentIndex());
}

void CheckpointsPage::showChoice() {
  const CheckpointRows chosen = table_->chosenRows();
  uint64_t bytes = 0;
  bool isSound = !chosen.empty();
  bool areAllPinned = !chosen.empty();
  bool isAnyAway = false;
  bool hasHost = false;
  for (const CheckpointRow& row : chosen) {
    bytes += row.record->bytes;
    isSound &= row.record->problem.empty();
    areAllPinned &= row.record->is_pinned;
    isAnyAway |= !row.record->is_here;
    hasHost |= row.record->is_on_host;
  }
  const Commands& all = commands_;
  for (QAction* action : {all.play, all.exporting, all.resume, all.fork, all.tensors})
    action->setEnabled(isSound && chosen.size() == 1);
  for (QAction* action : {all.compare, all.evaluate}) action->setEnabled(isSound);
  for (QAction* action : {all.pin, all.remove, all.note, all.open}) action->setEnabled(!chosen.empty());
  all.fetch->setEnabled(isAnyAway);
  all.pin->setText(areAllPinned ? tr("Unpin") : tr("Pin"));
  fetch_->setVisible(hasHost);
  details_->showRow(table_->leadingRow());

  const int count = model_->rowCount();
  if (chosen.size() > 1)
    return summary_->setText(
        tr("%1 of %2 chosen, %3")
            .arg(formatCount(std::ssize(chosen)), formatCount(count), bytesText(static_cast<double>(bytes))));
  bytes = 0;
  for (int row = 0; row < count; ++row) bytes += model_->rowAt(row).record->bytes;
  summary_->setText(count == 0
                        ? QString()
                        : tr("%1 listed, %2").arg(formatCount(count), bytesText(static_cast<double>(bytes))));
}

void CheckpointsPage::showEvent(QShowEvent* event) {
  if (event->spontaneous()) return;
  table_->setFocus();
  if (hasRuns_) read();
  runs_->refresh();
}

QVariantMap CheckpointsPage::state() const {
  const QHeaderView* header = table_->horizontalHeader();
  const CheckpointRow* row = table_->leadingRow();
  return {{"run", toQt(run_)},
          {"search", search_->text()},
          {"sort", header->sortIndicatorSection()},
          {"falling", header->sortIndicatorOrder() == Qt::DescendingOrder ? 1 : 0},
          {"chosen", row != nullptr ? row->path : toChoose_.value_or(QString())},
          {"split", QString::fromLatin1(splitter_->saveState().toHex())},
          {"evaluation", actions_->habits().evaluationFlags},
          {"exports", actions_->habits().exportFolder}};
}

void CheckpointsPage::restore(const QVariantMap& state) {
  actions_->habits() = {state.value("evaluation").toStringList(), state.value("exports").toString()};
  splitter_->restoreState(QByteArray::fromHex(state.value("split").toString().toLatin1()));
  const int column = state.value("sort", -1).toInt();
  table_->sortByColumn(column >= 0 && column < CheckpointModel::ColumnCount ? column : -1,
                       state.value("falling").toInt() != 0 ? Qt::DescendingOrder : Qt::AscendingOrder);
  run_ = toPath(state.value("run").toString());
  search_->setText(state.value("search").toString());
  table_->clearSelection();
  toChoose_ = state.value("chosen").toString();
  applyFilter();
}

bool CheckpointsPage::hasUnsavedWork() const {
  return details_->note()->hasUnsavedText() || jobs_->hasWaitingExport();
}

void CheckpointsPage::guardClosing(const std::function<void()>& proceed) {
  details_->note()->saveThen([this, proceed] {
    QStringList losses;
    if (details_->note()->hasUnsavedText()) losses << tr("A note could not be saved.");
    if (jobs_->hasWaitingExport()) losses << tr("An export has not started yet.");
    if (losses.isEmpty()) {
      QTimer::singleShot(0, this, proceed);
      return;
    }
    losses << (losses.size() == 1 ? tr("Discard it and close?") : tr("Discard both and close?"));
    askToDiscard(losses.join(' '), proceed);
  });
}

void CheckpointsPage::stopWork() {
  jobs_->dropWaiting();
}

}  // namespace calotype::ui
