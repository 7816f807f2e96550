#pragma once

#include "ui/models/recipes.h"

// Both functions read the disk. `folder` holds the recipes and goals.json.
namespace calotype::ui {

/// Something that a user may want of a folder of their own.
struct Goal {
  QString key;
  QString title;
  QString description;
  QString icon;
};

/// A recipe that serves a goal, as its line `# new-run: {goal: KEY, ...}` says.
struct GoalRecipe : Recipe {
  QString goal;
  std::string text;  ///< without that line
  std::string family;
  int steps = 0;
  int checkpoints = 10;
  bool readsText = false;
  bool startsFromRun = false;  ///< one of the user's, in place of its model.path
  bool startsFromHub = false;
};

std::vector<Goal> readGoals(const fs::path& folder);
/// In the order of findRecipes(), but with those that need a run of the user's last.
std::vector<GoalRecipe> findGoalRecipes(const fs::path& folder);

}  // namespace calotype::ui
