#pragma once

#include "ui/models/launcher.h"
#include "ui/widgets/workbench_page.h"
#include "ui/wizard/findings_view.h"
#include "ui/wizard/folder_field.h"
#include "ui/wizard/goals.h"
#include "ui/wizard/placement_fields.h"

namespace calotype::ui {

/// From a goal and a folder to a run: the choices on the left, and what `check` makes of them on the right.
class WizardPage : public WorkbenchPage {
  Q_OBJECT

 public:
  explicit WizardPage(HostModel* hosts);

  void chooseGoal(const QString& key);
  void chooseFolder(const QString& folder);
  QVariantMap state() const override;
  void restore(const QVariantMap& state) override;

 signals:
  void launched(const fs::path& run);
  /// `device` is as DeviceBox::arguments(), and empty for another machine's.
  void editAsked(const QString& yaml, const QStringList& device);
  void dataAsked(const fs::path& config);
  void optionsAsked(const fs::path& config, const calotype::ui::LaunchChoices& placement);
  void hostsAsked();

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  QWidget* makeChoices();
  QWidget* makeFooter();
  void connectLaunch();
  void load();
  void applyWishes();
  const GoalRecipe* recipe() const;
  void listModels();
  void showModel();
  void listBases();
  void check();
  void refreshActions();

  HostModel* hosts_;
  std::vector<Goal> goals_;
  std::vector<GoalRecipe> recipes_;
  QVariantMap wishes_;  ///< a state that waits for the recipes
  bool wasShown_ = false;
  DraftCheck check_;
  Launcher launcher_;
  QFormLayout* form_;
  QComboBox* goal_;
  QLabel* goalHelp_;
  FolderField* folder_;
  QComboBox* model_;
  QLabel* modelHelp_;
  QComboBox* base_;
  QLineEdit* name_;
  QLineEdit* trigger_;
  QSpinBox* steps_;
  PlacementFields* placement_ = nullptr;
  FindingsView* findings_;
  Banner* failure_;
  ElidedLabel* progress_;
  QAction* data_;
  QAction* edit_;
  QAction* options_;
  QAction* train_;
};

}  // namespace calotype::ui
