#include "ui/pages/queue_page.h"

#include "ui/widgets/icons.h"
#include "ui/widgets/sidebar.h"

namespace calotype::ui {
namespace {

RowTable::Row rowOfJob(const QueuedJob& job) {
  const RunStatus& run = job.status;
  const bool waits = run.state == RunState::Queued;
  return {toQt(run.path),
          {{job.position > 0 ? QString::number(job.position) : QString(), "muted"},
           {toQt(run.name)},
           {stateTitle(run), stateColor(run)},
           {job.gpus},
           {progressText(run), "text", waits ? std::nullopt : std::optional(progressShare(run))},
           {toQt(run.reason), "muted"}}};
}

}  // namespace

QueuePage::QueuePage(HostModel* hosts)
    : hosts_(hosts),
      summary_(new ElidedLabel("muted")),
      machine_(new HostBox(tr("Queue of"), hosts)),
      open_(makeButton(tr("Open"), themeIcon("chart"))),
      remove_(makeButton(tr("Remove from the queue"), themeIcon("close"))),
      lost_(new Banner(tr("Queue failure"))),
      refusal_(new Banner(tr("Queue refusal"))),
      jobs_(new RowTable(tr("Jobs"), {{tr("Place")},
                                      {tr("Run"), Qt::AlignLeft, true},
                                      {tr("State")},
                                      {tr("GPUs")},
                                      {tr("Steps"), Qt::AlignRight},
                                      {tr("Reason"), Qt::AlignLeft, true}})),
      empty_(new EmptyState("queue")) {
  QPushButton* retry = makeButton(tr("Try again"));
  lost_->addButton(retry);
  refusal_->addCloseButton();
  QHBoxLayout* top = makeRow({makeLabel(tr("Queue"), "title"), nullptr, open_, remove_, machine_}, 6);
  top->insertSpacing(4, 12);
  QVBoxLayout* header = makeColumn({summary_}, 2);
  header->insertLayout(0, top);
  QFrame* card = makeFrame("card");
  card->setLayout(makeColumn({jobs_, empty_}));
  card->layout()->setContentsMargins(6, 4, 6, 6);
  QVBoxLayout* column = makeColumn({lost_, refusal_}, 10);
  column->setContentsMargins(16, 12, 16, 14);
  column->insertLayout(0, header);
  column->addWidget(card, 1);
  setLayout(column);

  const auto openChosen = [this] {
    if (const auto job = chosenJob()) queue_.locate(job->path);
  };
  connect(open_, &QPushButton::clicked, this, openChosen);
  connect(jobs_, &RowTable::activated, this, openChosen);
  connect(jobs_, &RowTable::itemSelectionChanged, this, &QueuePage::refreshButtons);
  connect(remove_, &QPushButton::clicked, this, [this] {
    refusal_->hide();
    if (const auto job = chosenJob()) queue_.remove(job->path);
  });
  connect(retry, &QPushButton::clicked, this, &QueuePage::watch);
  connect(machine_, &HostBox::hostChanged, this, &QueuePage::watch);
  connect(&queue_, &QueueModel::changed, this, &QueuePage::showListing);
  connect(&queue_, &QueueModel::located, this, &QueuePage::runChosen);
  connect(&queue_, &QueueModel::lost, this, [this](const QString& message) {
    lost_->present(Banner::Tone::Warning, asSentence(message));
    showListing();
  });
  connect(&queue_, &QueueModel::commandFailed, this,
          [this](const QString& message) { refusal_->present(Banner::Tone::Error, asSentence(message)); });
}

void QueuePage::watch() {
  lost_->hide();
  refusal_->hide();
  if (isVisible()) queue_.watch(machine_->host());
}

void QueuePage::showListing() {
  const QueueListing listing = queue_.listing().value_or(QueueListing{});
  QList<RowTable::Row> rows;
  for (const QueuedJob& job : listing.jobs) rows << rowOfJob(job);
  jobs_->setRows(rows);
  jobs_->setVisible(!rows.isEmpty());
  empty_->setVisible(rows.isEmpty());
  summary_->setText(listing.summary);
  if (queue_.listing()) {
    empty_->setText(tr("Nothing is queued"),
                    tr("Choose Queue in a config's launch options, or fill it with calotype sweep."));
  } else {
    empty_->setText(lost_->isHidden() ? tr("Asking the machine…") : tr("The queue could not be read"), {});
  }
  refreshButtons();
}

std::optional<RunStatus> QueuePage::chosenJob() const {
  const int row = jobs_->selectedRow();
  if (!queue_.listing() || row < 0 || row >= queue_.listing()->jobs.size()) return std::nullopt;
  return queue_.listing()->jobs[row].status;
}

void QueuePage::refreshButtons() {
  const auto job = chosenJob();
  open_->setEnabled(job.has_value());
  remove_->setEnabled(job && job->state == RunState::Queued);
}

void QueuePage::showEvent(QShowEvent* /*event*/) {
  hosts_->reload();
  watch();
}

void QueuePage::hideEvent(QHideEvent* /*event*/) {
  queue_.rest();
}

}  // namespace calotype::ui
