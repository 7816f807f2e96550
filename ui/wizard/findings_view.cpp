#include "ui/wizard/findings_view.h"

#include <algorithm>

#include "core/base/text.h"
#include "ui/widgets/icons.h"

namespace calotype::ui {
namespace {

constexpr int kMostSkippedListed = 200;
constexpr int kFindingLabelWidth = 84;

QLabel* makeFindingLabel(const QString& text) {
  QLabel* label = makeLabel(text, "muted");
  label->setFixedWidth(kFindingLabelWidth);
  return label;
}

QWidget* makeFindingField(const Finding& finding) {
  QLabel* text = makeParagraph(finding.text);
  text->setAlignment(Qt::AlignTop);
  text->setTextInteractionFlags(Qt::TextSelectableByMouse);
  if (!finding.share) return text;
  auto* bar = named(new QProgressBar, finding.label);
  bar->setValue(std::clamp(qRound(std::min(*finding.share, 1.0) * 100), 1, 100));
  bar->setMaximumWidth(320);
  return makeHolder(makeColumn({text, bar}, 4));
}

void addFindings(QFormLayout* form, const QString& caption, const QList<Finding>& findings) {
  QLabel* title = makeLabel(caption, "caption");
  title->setContentsMargins(0, form->rowCount() > 0 ? 8 : 0, 0, 0);
  form->addRow(title);
  for (const Finding& finding : findings)
    form->addRow(makeFindingLabel(finding.label), makeFindingField(finding));
}

}  // namespace

FindingsView::FindingsView(DraftCheck* check)
    : check_(check),
      verdict_(new Banner(tr("Verdict"))),
      fit_(makeButton(tr("Make it fit"))),
      download_(makeButton(tr("Download and check"), themeIcon("download"))),
      again_(makeIconButton(tr("Check again"), themeIcon("reset"))),
      cancel_(makeButton(tr("Stop checking"))),
      busy_(named(new QProgressBar, tr("Checking"))),
      empty_(new EmptyState("folder")),
      facts_(makeForm()),
      time_(makeParagraph()),
      measure_(makeButton(tr("Measure the speed"))),
      warnings_(makeParagraph({}, "caution")),
      skippedTitle_(makeLabel({}, "caption")),
      skipped_(new RowTable(tr("Skipped files"),
                            {{tr("File"), Qt::AlignLeft, true}, {tr("Reason"), Qt::AlignLeft, true}})) {
  setProperty("role", "card");
  for (QWidget* button : std::initializer_list<QWidget*>{fit_, download_, again_, cancel_})
    verdict_->addButton(button);
  busy_->setRange(0, 0);
  measure_->setToolTip(tr("Loads the model and trains a few steps, which are thrown away"));
  facts_->setVerticalSpacing(6);
  time_->setAlignment(Qt::AlignTop);
  QFormLayout* timing = makeForm();
  timing->addRow(makeFindingLabel(tr("Time")), makeHolder(makeColumn({time_, measure_}, 6)));
  measure_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
  skippedTitle_->setContentsMargins(0, 8, 0, 0);
  skipped_->setMinimumHeight(110);
  QVBoxLayout* body = makeColumn({warnings_, makeHolder(facts_), makeHolder(timing), skippedTitle_}, 6);
  body->addWidget(skipped_, 100);
  body->addStretch(1);
  body->setContentsMargins(8, 4, 8, 0);
  report_ = makeScrollArea(makeHolder(body));
  QVBoxLayout* column = makeColumn({verdict_, busy_});
  column->addWidget(empty_, 1);
  column->addWidget(report_, 1);
  column->setContentsMargins(10, 10, 10, 10);
  setLayout(column);

  connect(check, &DraftCheck::changed, this, &FindingsView::refresh);
  connect(fit_, &QPushButton::clicked, check, &DraftCheck::applySavings);
  connect(download_, &QPushButton::clicked, check, &DraftCheck::download);
  connect(again_, &QToolButton::clicked, check, &DraftCheck::checkAgain);
  connect(cancel_, &QPushButton::clicked, check, &DraftCheck::cancel);
  connect(measure_, &QPushButton::clicked, check, &DraftCheck::measure);
  refresh();
}

void FindingsView::present(const Context& context) {
  context_ = context;
  refresh();
}

void FindingsView::refresh() {
  using enum DraftCheck::State;
  const DraftCheck::State state = check_->state();
  const bool hasReport = state == Answered || state == Measuring;
  const bool isBusy = state == Checking || state == Measuring;
  busy_->setVisible(state == Checking);
  cancel_->setVisible(isBusy);
  again_->setVisible(!isBusy);
  fit_->setVisible(hasReport && canBeMadeToFit(check_->report(), context_.placement));
  download_->setVisible(hasReport ? !check_->report().at("downloads").empty()
                                  : state == Failed && context_.mayDownload);
  report_->setVisible(hasReport);
  empty_->setVisible(!hasReport);
  if (state == Idle) {
    empty_->setText(context_.missing,
                    tr("Calotype then reads every file, and tells here what it found and what "
                       "the run will need. Nothing is written into the folder."));
  } else {
    empty_->setText(state == Checking ? tr("Reading every file…") : tr("No findings"),
                    state == Checking ? check_->message() : QString());
  }
  showVerdict(hasReport);
  if (!hasReport) return;
  showReport();
  showTime();
}

void FindingsView::showVerdict(bool hasReport) {
  using enum DraftCheck::State;
  using enum Banner::Tone;
  const DraftCheck::State state = check_->state();
  if (hasReport) {
    const QStringList found = obstacles(check_->report(), context_.placement);
    const QString ready = check_->report().at("downloads").empty()
                              ? tr("Ready to train.")
                              : tr("The data is ready. Training downloads the model first.");
    verdict_->present(found.isEmpty() ? Info : Warning, found.isEmpty() ? ready : found.join('\n'));
  } else if (state == Failed && context_.isDataOnHost) {
    verdict_->present(Warning, tr("It cannot be checked from here, so %1 will check it at the launch. %2")
                                   .arg(context_.placement.host, check_->message()));
  } else if (state == Failed) {
    verdict_->present(Error, check_->message());
  } else {
    verdict_->present(Info, state == Checking    ? tr("Checking…")
                            : state == Cancelled ? tr("Not checked.")
                                                 : "");
  }
}

void FindingsView::showReport() {
  const Json& report = check_->report();
  if (shown_.first == report && shown_.second == context_.placement) return;
  shown_ = {report, context_.placement};
  while (facts_->rowCount() > 0) facts_->removeRow(0);
  addFindings(facts_, tr("YOUR DATA"), dataFindings(report));
  addFindings(facts_, tr("THE RUN"), runFindings(report, context_.placement));
  warnings_->setText(dataWarnings(report).join('\n'));
  warnings_->setVisible(!warnings_->text().isEmpty());

  const Json& files = report.at("skipped");
  QList<RowTable::Row> rows;
  for (int at = 0; at < std::min<int64_t>(std::ssize(files), kMostSkippedListed); ++at) {
    const QString name = toQt(files[at].at("file").get<std::string>());
    rows << RowTable::Row{name, {{name}, {toQt(files[at].at("reason").get<std::string>()), "muted"}}};
  }
  skipped_->setRows(rows);
  const QString count = toQt(counted(std::ssize(files), "skipped file")).toUpper();
  skippedTitle_->setText(std::ssize(files) > rows.size() ? tr("%1, ALL ON THE DATA PAGE").arg(count) : count);
  skippedTitle_->setVisible(!rows.isEmpty());
  skipped_->setVisible(!rows.isEmpty());
}

void FindingsView::showTime() {
  const Json& report = check_->report();
  const bool isMeasuring = check_->state() == DraftCheck::State::Measuring;
  const bool canMeasure = context_.placement.host.isEmpty() && report.value("ranks", 0) == 1;
  QString text = measuredTime(report);
  measure_->setVisible(text.isEmpty() && canMeasure && !isMeasuring);
  if (isMeasuring) {
    text = tr("Measuring… %1").arg(check_->message());
  } else if (text.isEmpty()) {
    text = canMeasure ? check_->message() : tr("Known after the run's first steps");
  }
  time_->setText(text);
  time_->setVisible(!text.isEmpty());
}

}  // namespace calotype::ui
