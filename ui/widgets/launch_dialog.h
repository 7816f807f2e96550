#pragma once

#include <QDialog>

#include <optional>

#include "ui/models/launch_choices.h"
#include "ui/models/launcher.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/choice_grid.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/host_box.h"

namespace calotype::ui {

/// Chooses where and when a config is trained, and launches it. The choices stay from one launch to the next.
class LaunchDialog : public QDialog {
  Q_OBJECT

 public:
  LaunchDialog(HostModel* hosts, QWidget* parent);

  /// Takes over the machine, the device and the copying of the data.
  void openPlaced(const fs::path& config, const LaunchChoices& placement);
  void openForFile(const fs::path& config);
  void openForText(const ConfigText& config);

 signals:
  void launched(const fs::path& run);
  void hostsAsked();

 protected:
  bool event(QEvent* event) override;

 private:
  void arrange();
  void openFor(const fs::path& config, std::function<void(const QStringList&)> train);
  LaunchChoices plan() const;
  void changeMachine();
  void listOtherHosts();
  void showReport();
  void refresh();
  void advise(const LaunchChoices& plan);

  HostModel* hosts_;
  Launcher launcher_;
  std::function<void(const QStringList&)> train_;
  fs::path config_;
  bool isOnCpu_ = false;
  std::optional<QStringList> gpusToTick_;  ///< once the machine has listed them
  QFormLayout* form_;
  ElidedLabel* title_;
  HostBox* machine_;
  QLabel* facts_;
  QTabBar* start_;
  QLabel* advice_;
  QLineEdit* partition_;
  QLineEdit* time_;
  QSpinBox* nodes_;
  QSpinBox* gpusPerNode_;
  ChoiceGrid* moreHosts_;
  ChoiceGrid* gpus_;
  QSpinBox* ranks_;
  QLabel* impliedRanks_;
  QComboBox* sharding_;
  QCheckBox* copy_;
  QLabel* command_;
  Banner* failure_;
  ElidedLabel* progress_;
  QPushButton* cancel_;
  QPushButton* launch_;
};

}  // namespace calotype::ui
