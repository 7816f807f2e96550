#pragma once

#include <QSplitter>
#include <QStackedWidget>

#include "ui/overlay/overlaid_runs.h"
#include "ui/widgets/plot_controls.h"
#include "ui/widgets/workbench_page.h"

namespace calotype::ui {

class Banner;
class NoiseMapPanel;
class OverlayPlot;
class PlotExporter;
class SettingsDiff;

/// Runs side by side: their curves, heat maps, samples and settings.
class OverlayPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit OverlayPage(RunListModel* runs);
  ~OverlayPage() override;

  void addRun(const fs::path& run);
  QVariantMap state() const override;
  void restore(const QVariantMap& state) override;

 signals:
  void runChosen(const fs::path& run);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  QWidget* makePlots();
  double extent(CurveAxis axis) const;
  void showChoice();
  void showTab();
  void listMetrics();
  void askToExport();

  OverlaidRuns runs_;
  std::string metric_ = "loss";
  QTabBar* tabs_;
  QComboBox* metrics_;
  QTabBar* axes_;
  PlotControls* controls_;
  OverlayPlot* plot_;
  NoiseMapPanel* heatMaps_;
  SettingsDiff* diff_;
  PlotExporter* exporter_;
  Banner* refusal_;
  EmptyState* empty_;
  QStackedWidget* plots_;    ///< the curves, or the heat maps
  QStackedWidget* content_;  ///< the empty state, the plots over the samples, or the settings
  QSplitter* columns_;
  QSplitter* rows_;
};

}  // namespace calotype::ui
