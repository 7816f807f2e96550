#pragma once

#include <QSplitter>

#include "ui/models/preview_model.h"
#include "ui/models/run_watcher.h"
#include "ui/widgets/curves_panel.h"
#include "ui/widgets/log_view.h"
#include "ui/widgets/noise_map_panel.h"
#include "ui/widgets/plot_exporter.h"
#include "ui/widgets/ranks_panel.h"
#include "ui/widgets/run_header.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

/// One run, live: its controls, curves, log, ranks, heat map, samples and trajectory.
class MonitorPage : public WorkbenchPage {
  Q_OBJECT

 public:
  MonitorPage();

  void showRun(const fs::path& run);
  const RunWatcher& watcher() const { return watcher_; }
  const PreviewModel& previews() const { return previews_; }
  /// For menus.
  QList<QAction*> runActions() const { return header_->controls(); }
  /// The tab, the smoothing, the log axis and the splitters, but not the run.
  QVariantMap state() const override;
  void restore(const QVariantMap& state) override;

 signals:
  void editAsked(const fs::path& config);
  void stateMayHaveChanged();
  /// Another page is wanted, for watcher().run().
  void checkpointsAsked();
  void dataAsked();
  void overlayAsked();
  void playAsked();

 private:
  QWidget* makeCurvesAndLog();
  QWidget* makePictures();
  QWidget* makeLinks();
  void askToExport();
  void forgetHistory();
  void showHistory();

  RunWatcher watcher_;
  PreviewModel previews_;
  RunHeader* header_;
  QTabBar* tabs_;
  QPushButton* warnings_;
  PlotControls* controls_;
  CurvesPanel* curves_;
  NoiseMapPanel* heatMap_;
  PlotExporter* exporter_;
  LogView* log_;
  RanksPanel* ranks_;
  QSplitter* columns_ = nullptr;
  QSplitter* pictures_ = nullptr;
};

}  // namespace calotype::ui
