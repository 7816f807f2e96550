#pragma once

#include <QGridLayout>

#include "ui/models/device_model.h"
#include "ui/models/launcher.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/elements.h"
#include "ui/wizard/goals.h"

namespace calotype::ui {

/// Where a new run starts: a goal for the user's folder, the quick start, the other recipes, and the user's
/// own files.
class WelcomePage : public QWidget {
  Q_OBJECT

 public:
  /// `openers` are offered beside the recipes, each described by its tool tip.
  WelcomePage(DeviceModel* devices, const QList<QAction*>& openers);

 signals:
  void goalChosen(const QString& key);
  void editAsked(const fs::path& recipe);
  void optionsAsked(const fs::path& recipe);
  void launched(const fs::path& run);

 private:
  void showGoals(const std::vector<Goal>& goals);
  void showRecipes(const std::vector<Recipe>& recipes);
  void showOpeners(const QList<QAction*>& openers);
  QWidget* makeQuickStart(const Recipe& recipe);

  DeviceModel* devices_;
  Launcher launcher_;
  Banner* failure_;
  QVBoxLayout* offers_;
};

}  // namespace calotype::ui
