#include "ui/overlay/overlay_page.h"

#include <algorithm>

#include "ui/models/qt_text.h"
#include "ui/overlay/overlaid_samples.h"
#include "ui/overlay/overlay_plot.h"
#include "ui/overlay/overlay_run_list.h"
#include "ui/overlay/settings_diff.h"
#include "ui/widgets/noise_map_panel.h"
#include "ui/widgets/plot_exporter.h"

namespace calotype::ui {
namespace {

enum OverlayTab { kOverlaidCurves, kOverlaidHeatMaps, kOverlaidSettings };

}  // namespace

OverlayPage::OverlayPage(RunListModel* runs)
    : runs_(runs),
      tabs_(makeSegments(tr("What to put side by side"), {tr("Curves"), tr("Heat maps"), tr("Settings")})),
      metrics_(makeComboBox(tr("Metric"))),
      axes_(makeSegments(tr("Horizontal axis"), {tr("Step"), tr("Time"), tr("Samples")})),
      controls_(new PlotControls([this](CurveAxis axis) { return extent(axis); })),
      plot_(new OverlayPlot(&runs_)),
      heatMaps_(new NoiseMapPanel(controls_)),
      diff_(new SettingsDiff(&runs_)),
      exporter_(new PlotExporter),
      refusal_(new Banner(tr("Too many runs"))),
      empty_(new EmptyState("chart")),
      plots_(new QStackedWidget),
      content_(new QStackedWidget),
      columns_(new QSplitter),
      rows_(new QSplitter(Qt::Vertical)) {
  refusal_->addCloseButton();
  empty_->setText(tr("No runs chosen"),
                  tr("Check some runs in the list to overlay their curves, and to compare their "
                     "samples and settings."));
  QFrame* emptyCard = makeFrame("card");
  emptyCard->setLayout(makeColumn({empty_}));
  for (QWidget* each : {static_cast<QWidget*>(emptyCard), makePlots(), static_cast<QWidget*>(diff_)})
    content_->addWidget(each);
  columns_->setHandleWidth(8);
  columns_->addWidget(new OverlayRunList(&runs_));
  columns_->addWidget(content_);
  columns_->setCollapsible(1, false);
  columns_->setStretchFactor(1, 1);
  columns_->setSizes({210, 600});
  QHBoxLayout* top = makeRow({makeLabel(tr("Side by side"), "title"), tabs_, nullptr}, 18);
  QVBoxLayout* column = makeColumn({refusal_, exporter_}, 10);
  column->setContentsMargins(16, 12, 16, 14);
  column->insertLayout(0, top);
  column->addWidget(columns_, 1);
  setLayout(column);

  connect(tabs_, &QTabBar::currentChanged, this, &OverlayPage::showTab);
  connect(&runs_, &OverlaidRuns::choiceChanged, this, &OverlayPage::showChoice);
  connect(&runs_, &OverlaidRuns::historyChanged, controls_, &PlotControls::scheduleDraw);
  connect(&runs_, &OverlaidRuns::refused, this, [this] {
    refusal_->present(
        Banner::Tone::Info,
        tr("Up to %1 runs fit side by side. Uncheck one to make room.").arg(OverlaidRuns::kMostRuns));
  });
  showChoice();
}

OverlayPage::~OverlayPage() {
  delete columns_;  // the views go before the runs that they show
}

QWidget* OverlayPage::makePlots() {
  metrics_->setMaxVisibleItems(20);
  metrics_->setMinimumContentsLength(16);
  metrics_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  axes_->setTabToolTip(static_cast<int>(CurveAxis::Time),
                       tr("Training time, without pauses and the gaps between attempts"));
  axes_->setTabToolTip(static_cast<int>(CurveAxis::Samples), tr("Samples seen"));
  plots_->addWidget(plot_);
  plots_->addWidget(makeScrollArea(heatMaps_));
  plots_->setMinimumHeight(200);
  auto* samples = new OverlaidSamples(&runs_);
  rows_->setHandleWidth(8);
  rows_->addWidget(plots_);
  rows_->addWidget(samples);
  rows_->setCollapsible(0, false);
  rows_->setSizes({5800, 4200});

  controls_->drive(plot_);
  controls_->drawWith(plot_, [this] {
    listMetrics();
    plot_->draw(metric_, controls_->view());
  });
  connect(controls_, &PlotControls::picked, this,
          [this](double position) { runs_.showSamplesAt(controls_->view().axis, position); });
  connect(controls_, &PlotControls::exportAsked, this, &OverlayPage::askToExport);
  connect(axes_, &QTabBar::currentChanged, this,
          [this](int axis) { controls_->setAxis(static_cast<CurveAxis>(axis)); });
  connect(metrics_, &QComboBox::currentTextChanged, this, [this](const QString& name) {
    metric_ = name.toStdString();
    controls_->scheduleDraw();
  });
  connect(samples, &OverlaidSamples::runChosen, this, &OverlayPage::runChosen);

  QLabel* by = makeLabel(tr("by"), "muted");
  connect(tabs_, &QTabBar::currentChanged, by,
          [by](int tab) { by->setText(tab == kOverlaidCurves ? tr("by") : tr("Loss by")); });
  QHBoxLayout* bar = makeRow({metrics_, by, axes_, nullptr, controls_});
  bar->addStrut(30);
  QVBoxLayout* column = makeColumn({}, 6);
  column->addLayout(bar);
  column->addWidget(rows_, 1);
  return makeHolder(column);
}

void OverlayPage::addRun(const fs::path& run) {
  runs_.add(run);
}

double OverlayPage::extent(CurveAxis axis) const {
  double furthest = 0;
  for (const auto& run : runs_.chosen())
    furthest =
        std::max(furthest, run->history().position(axis, static_cast<double>(run->history().last_step())));
  return furthest;
}

void OverlayPage::showChoice() {
  std::vector<std::pair<const RunHistory*, QString>> maps;
  for (const auto& run : runs_.chosen()) maps.emplace_back(&run->history(), run->label);
  heatMaps_->setRuns(maps);
  refusal_->hide();
  if (runs_.chosen().empty()) controls_->resetZoom();
  showTab();
}

void OverlayPage::showTab() {
  const int tab = tabs_->currentIndex();
  metrics_->setVisible(tab == kOverlaidCurves);
  controls_->showForHeatMap(tab == kOverlaidHeatMaps);
  if (tab != kOverlaidSettings) plots_->setCurrentIndex(tab);
  content_->setCurrentIndex(runs_.chosen().empty() ? 0 : tab == kOverlaidSettings ? 2 : 1);
}

void OverlayPage::listMetrics() {
  std::vector<std::string> names{metric_};
  for (const auto& run : runs_.chosen()) merge_metric_names(names, run->history());
  QStringList wanted;
  QStringList listed;
  for (const std::string& name : names) wanted << toQt(name);
  for (int row = 0; row < metrics_->count(); ++row) listed << metrics_->itemText(row);
  const QSignalBlocker quiet(metrics_);
  if (wanted != listed) {
    metrics_->clear();
    metrics_->addItems(wanted);
  }
  if (metrics_->currentText() != toQt(metric_)) metrics_->setCurrentText(toQt(metric_));
}

void OverlayPage::askToExport() {
  const bool isHeatMap = tabs_->currentIndex() == kOverlaidHeatMaps;
  exporter_->ask(isHeatMap ? "heat-maps" : toQt(metric_).replace('/', '-'),
                 {isHeatMap ? static_cast<QWidget*>(heatMaps_) : plot_, runs_.folders(), isHeatMap});
}

void OverlayPage::showEvent(QShowEvent* /*event*/) {
  runs_.setActive(true);
}

void OverlayPage::hideEvent(QHideEvent* /*event*/) {
  runs_.setActive(false);
}

QVariantMap OverlayPage::state() const {
  QStringList paths;
  for (const auto& run : runs_.chosen()) paths << toQt(run->path);
  QVariantMap state = controls_->state();
  state.insert({{"runs", paths},
                {"tab", tabs_->currentIndex()},
                {"metric", toQt(metric_)},
                {"axis", axes_->currentIndex()},
                {"allSettings", diff_->showAll()->isChecked() ? 1 : 0},
                {"columns", QString(columns_->saveState().toHex())},
                {"rows", QString(rows_->saveState().toHex())}});
  return state;
}

void OverlayPage::restore(const QVariantMap& state) {
  controls_->restore(state);
  metric_ = state.value("metric", "loss").toString().toStdString();
  tabs_->setCurrentIndex(state.value("tab").toInt());
  axes_->setCurrentIndex(state.value("axis").toInt());
  diff_->showAll()->setChecked(state.value("allSettings").toInt() != 0);
  columns_->restoreState(QByteArray::fromHex(state.value("columns").toByteArray()));
  rows_->restoreState(QByteArray::fromHex(state.value("rows").toByteArray()));
  for (const QString& path : state.value("runs").toStringList()) addRun(toPath(path));
}

}  // namespace calotype::ui
