#include "ui/data/data_page.h"

#include "ui/data/sample_browser.h"
#include "ui/data/text_table.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/file_questions.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

/// The first three are tabs.
enum DataView { kSamplesView, kSkippedView, kWarningsView, kNamesView, kNoteView };

QWidget* dataCard(QWidget* content) {
  QFrame* card = makeFrame("card");
  card->setLayout(makeColumn({content}));
  card->layout()->setContentsMargins(6, 4, 6, 6);
  return card;
}

QString amountDone(qint64 done, qint64 total) {
  return total > 0 ? QObject::tr("%1 of %2").arg(formatCount(done), formatCount(total))
                   : QObject::tr("%1 so far").arg(formatCount(done));
}

}  // namespace

DataPage::DataPage(RunListModel* runs)
    : runs_(runs),
      sources_(new DataSourceBox(runs)),
      browse_(makeAction(this, tr("Data of a config…"), themeIcon("file"))),
      read_(makeAction(this, tr("Read the dataset again"), themeIcon("reset"), tr("F5"))),
      check_(makeAction(this, tr("Check captions"), themeIcon("done"), tr("Ctrl+Shift+K"))),
      summary_(new ElidedLabel("muted")),
      tabs_(makeSegments(tr("Parts of the dataset"), {tr("Samples"), tr("Skipped"), tr("Warnings")})),
      failure_(new Banner(tr("Data failure"))),
      absence_(new Banner(tr("Data out of reach"))),
      checking_(new Banner(tr("Caption check"))),
      views_(new QStackedWidget),
      note_(new EmptyState("picture")),
      browser_(new SampleBrowser(&service_)),
      skipped_(new TextTableModel({tr("File"), tr("Why it is skipped")}, this)),
      warnings_(new TextTableModel({tr("Warning")}, this)),
      highest_(new TextTableModel({tr("Sample"), tr("Loss against the usual")}, this)) {
  makeLayout();
  connect(sources_, &DataSourceBox::chosen, this, &DataPage::choose);
  connect(browse_, &QAction::triggered, this, &DataPage::browse);
  connect(read_, &QAction::triggered, this, &DataPage::read);
  connect(check_, &QAction::triggered, this, &DataPage::checkCaptions);
  connect(tabs_, &QTabBar::currentChanged, this, &DataPage::showTab);
  connect(runs, &RunListModel::refreshed, this, &DataPage::chooseNewestRun);

  const auto complain = [this](const QString& message) { failure_->present(Banner::Tone::Error, message); };
  connect(&browser_->editor(), &CaptionEditor::refused, this, complain);
  connect(&browser_->editor(), &CaptionEditor::saved, failure_, &QWidget::hide);
  connect(&browser_->editor(), &CaptionEditor::reverted, failure_, &QWidget::hide);
  connect(&service_, &DataService::progressed, this, [this](const QString& task, qint64 done, qint64 total) {
    showNote(task + "…", amountDone(done, total));
  });
  connect(&service_, &DataService::failed, this, [this, complain](const QString& message) {
    complain(message);
    showNote(tr("The dataset cannot be shown"), tr("Put that right, and read it again (F5)."));
  });
  connect(&checker_, &DataService::progressed, this, [this](const QString& task, qint64 done, qint64 total) {
    checking_->present(Banner::Tone::Info, QString("%1: %2").arg(task, amountDone(done, total)));
  });
  connect(&checker_, &DataService::failed, this, [this, complain](const QString& message) {
    endCheck();
    complain(message);
  });
  read();
}

DataPage::~DataPage() {
  delete views_;  // before the service that it uses
}

void DataPage::makeLayout() {
  QPushButton* cancel = makeButton(tr("Cancel the check"));
  connect(cancel, &QPushButton::clicked, this, &DataPage::endCheck);
  checking_->addButton(cancel);
  failure_->addCloseButton();
  QPushButton* check = makeButton(check_);
  check->setToolTip(
      tr("Find wrong captions and classes: the newest checkpoint denoises every sample with its own "
         "and with none (Ctrl+Shift+K)"));

  views_->addWidget(browser_);
  views_->addWidget(dataCard(makeTextTable(tr("Skipped files"), skipped_)));
  views_->addWidget(dataCard(makeTextTable(tr("Warnings about the data"), warnings_)));
  views_->addWidget(dataCard(makeTextTable(tr("Samples of the highest loss"), highest_)));
  views_->addWidget(dataCard(note_));
  QHBoxLayout* top = makeRow(
      {makeLabel(tr("Data"), "title"), sources_, makeIconButton(read_), nullptr, makeButton(browse_), check},
      6);
  top->insertSpacing(1, 8);
  QHBoxLayout* second = makeRow({tabs_, summary_}, 12);
  second->setStretch(1, 1);
  QVBoxLayout* column = makeColumn({failure_, absence_, checking_});
  column->insertLayout(0, top);
  column->insertLayout(1, second);
  column->addWidget(views_, 1);
  column->setContentsMargins(16, 12, 16, 14);
  setLayout(column);
}

void DataPage::showRun(const fs::path& run) {
  choose({run, true});
}

void DataPage::showConfig(const fs::path& config) {
  // Unlike a run's, its text may have changed since.
  source_ == DataSource{config} ? read() : choose({config});
}

void DataPage::choose(const DataSource& source) {
  if (source == source_) return;
  browser_->editor().guardEdits([this, source] {
    source_ = source;
    sources_->setSource(source);
    endCheck();
    read();
  });
}

void DataPage::chooseNewestRun() {
  if (isVisible() && source_.path.empty() && runs_->rowCount() > 0) showRun(runs_->statusAt(0).path);
}

void DataPage::browse() {
  askForPath(this,
             {.title = tr("Show the data of a config"),
              .filters = {tr("Configs (*.yaml *.yml)"), tr("All files (*)")}},
             [this](const QString& file) { showConfig(toPath(file)); });
}

void DataPage::read() {
  service_.stop();
  browser_->showDataset({});
  failure_->hide();
  absence_->hide();
  summary_->setText({});
  read_->setEnabled(!source_.path.empty());
  isRead_ = isVisible() && !source_.path.empty();
  if (!isRead_)
    return showNote(tr("No dataset yet"),
                    tr("Choose a run, or a config, to see its samples as the trainer will."));
  showNote(tr("Reading the dataset…"), tr("Files that are new or have changed are decoded once."));
  service_.start({"data", "--serve", "--", toQt(source_.path)}, readDataSummary,
                 [this](const DataSummary& summary) { showSummary(summary); });
}

void DataPage::showNote(const QString& title, const QString& advice) {
  note_->setText(title, advice);
  tabs_->hide();
  check_->setEnabled(false);
  views_->setCurrentIndex(kNoteView);
}

void DataPage::showSummary(const DataSummary& summary) {
  if (!summary.problem.isEmpty()) {
    absence_->present(
        Banner::Tone::Warning,
        tr("There are no pictures, since the dataset cannot be read.\n%1").arg(summary.problem));
    summary_->setText(tr("The samples of the highest loss up to step %1, from the run's events")
                          .arg(formatCount(summary.ranking.loss.value_or(0))));
    highest_->setRows(summary.highest);
    views_->setCurrentIndex(kNamesView);
    return;
  }
  QStringList facts = {
      (summary.total == 1 ? tr("%1 sample") : tr("%1 samples")).arg(formatCount(summary.total))};
  if (summary.heldOut > 0) facts << tr("%1 held out").arg(formatCount(summary.heldOut));
  const QModelIndex run = runs_->indexOf(source_.path);
  const QString host = run.isValid() && summary.standIn.isEmpty()
                           ? hostsText(runs_->statusAt(run.row())).section(',', 0, 0)
                           : QString();
  facts << (host.isEmpty() ? summary.sources.join(", ")
                           : tr("%1 on %2").arg(summary.sources.join(", "), host));
  summary_->setText(facts.join("  ·  "));
  if (!summary.standIn.isEmpty()) absence_->present(Banner::Tone::Warning, summary.standIn);

  QList<QStringList> warnings;
  for (const QString& warning : summary.warnings) warnings.append({warning});
  warnings_->setRows(warnings);
  skipped_->setRows(summary.skipped);
  tabs_->setTabText(kSkippedView, tr("Skipped (%1)").arg(formatCount(summary.skipped.size())));
  tabs_->setTabText(kWarningsView, tr("Warnings (%1)").arg(warnings.size()));
  tabs_->setTabEnabled(kSkippedView, !summary.skipped.isEmpty());
  tabs_->setTabEnabled(kWarningsView, !warnings.isEmpty());
  tabs_->setCurrentIndex(kSamplesView);
  tabs_->show();
  check_->setEnabled(source_.isRun && checking_->isHidden());
  showTab();
  browser_->showDataset(summary);
}

void DataPage::showTab() {
  views_->setCurrentIndex(tabs_->currentIndex());
}

void DataPage::checkCaptions() {
  failure_->hide();
  check_->setEnabled(false);
  checking_->present(Banner::Tone::Info, tr("Loading the newest checkpoint…"));
  checker_.start(
      {"check-captions", "--serve", "--", toQt(source_.path)},
      [](const Json& answer) { return answer.contains("summary"); },
      [this](bool) {
        endCheck();
        tabs_->setCurrentIndex(kSamplesView);
        browser_->sortByMismatch();
      });
}

void DataPage::endCheck() {
  checker_.stop();
  checking_->hide();
  check_->setEnabled(source_.isRun && !tabs_->isHidden());
}

QVariantMap DataPage::state() const {
  QVariantMap state = browser_->state();
  state[source_.isRun ? "run" : "config"] = toQt(source_.path);
  return state;
}

void DataPage::restore(const QVariantMap& state) {
  browser_->restore(state);
  const bool isRun = state.contains("run");
  choose({toPath(state.value(isRun ? "run" : "config").toString()), isRun});
}

void DataPage::showEvent(QShowEvent* /*event*/) {
  chooseNewestRun();
  if (!isRead_) read();
}

bool DataPage::hasUnsavedWork() const {
  return browser_->editor().hasEdits();
}

void DataPage::guardClosing(const std::function<void()>& proceed) {
  browser_->editor().guardEdits(proceed);
}

void DataPage::stopWork() {
  service_.stop();
  endCheck();
  isRead_ = false;
}

}  // namespace calotype::ui
