#include "ui/pages/monitor_page.h"

#include <QStackedWidget>

#include "core/base/text.h"
#include "ui/models/qt_text.h"
#include "ui/widgets/icons.h"
#include "ui/widgets/samples_panel.h"
#include "ui/widgets/trajectory_panel.h"

namespace calotype::ui {
namespace {

constexpr int kCurvesTab = 0;
constexpr int kLogTab = 1;
constexpr int kRanksTab = 2;
constexpr int kHeatMapTab = 3;

QSplitter* makeSplitter(Qt::Orientation orientation, QWidget* first, QWidget* second, int firstPercent) {
  auto* splitter = new QSplitter(orientation);
  splitter->setHandleWidth(8);
  splitter->addWidget(first);
  splitter->addWidget(second);
  splitter->setSizes({100 * firstPercent, 100 * (100 - firstPercent)});
  return splitter;
}

}  // namespace

MonitorPage::MonitorPage()
    : header_(new RunHeader(&watcher_)),
      tabs_(makeSegments(tr("Curves or log"), {tr("Curves"), tr("Log"), tr("Ranks"), tr("Heat map")})),
      warnings_(named(makeButton({}, themeIcon("warning", "warning"), "flat"), tr("Warnings"))),
      controls_(new PlotControls(
          [this](CurveAxis) { return static_cast<double>(watcher_.history().furthest_step()); })),
      curves_(new CurvesPanel(&watcher_.history(), controls_)),
      heatMap_(new NoiseMapPanel(controls_)),
      exporter_(new PlotExporter),
      log_(new LogView),
      ranks_(new RanksPanel) {
  // Before makePictures() connects, so that the panels see the new previews.
  connect(&watcher_, &RunWatcher::historyChanged, this, &MonitorPage::showHistory);
  QVBoxLayout* column = makeColumn({header_, exporter_}, 10);
  column->setContentsMargins(16, 12, 16, 14);
  columns_ = makeSplitter(Qt::Horizontal, makeCurvesAndLog(), makePictures(), 59);
  column->addWidget(columns_, 1);
  setLayout(column);

  connect(&watcher_, &RunWatcher::restarted, this, &MonitorPage::forgetHistory);
  connect(&watcher_, &RunWatcher::logExtended, log_, &LogView::addLines);
  connect(&watcher_, &RunWatcher::commandApplied, this, &MonitorPage::stateMayHaveChanged);
  connect(controls_, &PlotControls::picked, &previews_, &PreviewModel::showStep);
  connect(controls_, &PlotControls::exportAsked, this, &MonitorPage::askToExport);
  connect(header_, &RunHeader::editAsked, this,
          [this] { emit editAsked(RunFolder(watcher_.run()).config_file()); });
}

QWidget* MonitorPage::makeCurvesAndLog() {
  QFrame* logCard = makeFrame("card");
  logCard->setLayout(makeColumn({log_}));
  logCard->layout()->setContentsMargins(8, 6, 2, 6);
  auto* stack = new QStackedWidget;
  stack->addWidget(curves_);
  stack->addWidget(logCard);
  stack->addWidget(ranks_);
  stack->addWidget(heatMap_);
  heatMap_->setRuns({{&watcher_.history(), tr("Loss by noise level and step")}});
  connect(tabs_, &QTabBar::currentChanged, this, [this, stack](int tab) {
    stack->setCurrentIndex(tab);
    controls_->setVisible(tab == kCurvesTab || tab == kHeatMapTab);
    controls_->showForHeatMap(tab == kHeatMapTab);
    ranks_->present(watcher_.history());
  });
  connect(warnings_, &QPushButton::clicked, this, [this] { tabs_->setCurrentIndex(kLogTab); });
  const QAction* toggle = makeAction(this, tr("Curves or log"), {}, tr("Ctrl+J"));
  connect(toggle, &QAction::triggered, this,
          [this] { tabs_->setCurrentIndex(tabs_->currentIndex() == kLogTab ? kCurvesTab : kLogTab); });
  tabs_->setTabToolTip(
      kLogTab, tr("The trainer's messages (%1)").arg(toggle->shortcut().toString(QKeySequence::NativeText)));

  QHBoxLayout* bar = makeRow({tabs_, warnings_, nullptr, controls_}, 4);
  bar->addStrut(30);
  QVBoxLayout* column = makeColumn({stack}, 6);
  column->insertLayout(0, bar);
  auto* widget = new QWidget;
  widget->setLayout(column);
  warnings_->hide();
  return widget;
}

QWidget* MonitorPage::makePictures() {
  auto* samples = new SamplesPanel(&previews_);
  samples->followOutlook(&watcher_);
  pictures_ = makeSplitter(Qt::Vertical, samples, new TrajectoryPanel(&previews_), 69);
  QVBoxLayout* column = makeColumn({makeLinks()}, 6);
  column->addWidget(pictures_, 1);
  return makeHolder(column);
}

QWidget* MonitorPage::makeLinks() {
  QHBoxLayout* row = makeRow({nullptr}, 0);
  row->addStrut(30);
  const auto add = [&](const QString& text, const QString& name, void (MonitorPage::*signal)()) {
    QPushButton* link = named(makeButton(text, {}, "flat"), name);
    link->setToolTip(name);
    connect(link, &QPushButton::clicked, this, signal);
    row->addWidget(link);
  };
  add(tr("Checkpoints"), tr("Browse this run's checkpoints"), &MonitorPage::checkpointsAsked);
  add(tr("Data"), tr("Look at this run's data"), &MonitorPage::dataAsked);
  add(tr("Side by side"), tr("Put this run beside others"), &MonitorPage::overlayAsked);
  add(tr("Playground"), tr("Try this run in the playground"), &MonitorPage::playAsked);
  QWidget* links = makeHolder(row);
  links->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  return links;
}

QVariantMap MonitorPage::state() const {
  QVariantMap state = controls_->state();
  state["tab"] = tabs_->currentIndex();
  state["columns"] = QString(columns_->saveState().toHex());
  state["pictures"] = QString(pictures_->saveState().toHex());
  return state;
}

void MonitorPage::restore(const QVariantMap& state) {
  controls_->restore(state);
  tabs_->setCurrentIndex(state.value("tab").toInt());
  columns_->restoreState(QByteArray::fromHex(state.value("columns").toByteArray()));
  pictures_->restoreState(QByteArray::fromHex(state.value("pictures").toByteArray()));
}

void MonitorPage::showRun(const fs::path& run) {
  if (run != watcher_.run()) watcher_.watch(run);
}

void MonitorPage::askToExport() {
  const bool isHeatMap = tabs_->currentIndex() == kHeatMapTab;
  exporter_->ask(
      toQt(watcher_.run().filename()) + (isHeatMap ? "-heat-map" : "-curves"),
      {isHeatMap ? static_cast<QWidget*>(heatMap_) : curves_, {RunFolder(watcher_.run())}, isHeatMap});
}

void MonitorPage::forgetHistory() {
  previews_.setRun(watcher_.run());
  curves_->forget();
  controls_->resetZoom();
  exporter_->hide();
  log_->restart();
  ranks_->present(watcher_.history());
  warnings_->hide();
}

void MonitorPage::showHistory() {
  const RunHistory& history = watcher_.history();
  controls_->scheduleDraw();
  if (tabs_->currentIndex() == kRanksTab) ranks_->present(history);
  if (watcher_.isCaughtUp()) previews_.setMarks(history.previews());

  const auto skipped = std::ssize(history.skipped_steps());
  const auto warned = std::ssize(history.warnings());
  warnings_->setVisible(skipped + warned > 0);
  warnings_->setText(toQt(skipped > 0 ? counted(skipped, "skipped step") : counted(warned, "warning")));
  QStringList latest;
  if (skipped > 0) latest << toQt(history.skipped_steps().rbegin()->second);
  if (warned > 0)
    latest << tr("Latest of %1: %2").arg(toQt(counted(warned, "warning")), toQt(history.warnings().back()));
  warnings_->setToolTip(plainToolTip(latest.join('\n')));
  warnings_->setAccessibleDescription(warnings_->text());
}

}  // namespace calotype::ui
