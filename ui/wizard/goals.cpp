#include "ui/wizard/goals.h"

#include <QRegularExpression>

#include <algorithm>

#include "core/base/files.h"
#include "core/config/loader.h"
#include "core/config/values.h"
#include "core/families/catalog.h"
#include "ui/models/text_file.h"

namespace calotype::ui {
namespace {

/// Nothing if the recipe serves no goal.
std::optional<GoalRecipe> asGoalRecipe(const Recipe& plain) {
  QString text = TextFile::read(plain.file).text;
  const auto line = QRegularExpression(R"(\n+# new-run: (.*))").match(text);
  if (!line.hasMatch()) return std::nullopt;
  GoalRecipe recipe{plain};
  for (const TypedValue& item : parse_yaml(line.captured(1).toStdString()).items) {
    if (item.name == "goal") recipe.goal = toQt(item.text);
    if (item.name == "checkpoints") recipe.checkpoints = std::max(1, toQt(item.text).toInt());
    if (item.name == "base") recipe.startsFromRun = item.text == "run";
  }
  recipe.text = text.remove(line.capturedStart(), line.capturedLength()).toStdString();

  const Settings settings = read_config({.text = recipe.text, .file = plain.file}, family_catalog()).settings;
  const Json given = settings.values_of("model");
  const FamilySpec* family = family_catalog().find(given.value("family", ""));
  if (family == nullptr) return std::nullopt;
  recipe.family = family->name;
  recipe.steps = settings.values_of("train").value("steps", 1);
  recipe.readsText = family->has_classes ? !family->has_classes(settings) : family->reads_text;
  recipe.startsFromHub = looks_like_hub_name(given.value("path", ""));
  return recipe;
}

}  // namespace

std::vector<Goal> readGoals(const fs::path& folder) {
  std::vector<Goal> goals;
  const fs::path file = folder / "goals.json";
  for (const Json& goal : fs::exists(file) ? read_json_file(file) : Json::array()) {
    const auto text = [&](const char* key) { return toQt(goal.at(key).get<std::string>()); };
    goals.push_back({text("key"), text("title"), text("description"), text("icon")});
  }
  return goals;
}

std::vector<GoalRecipe> findGoalRecipes(const fs::path& folder) {
  std::vector<GoalRecipe> recipes;
  for (const Recipe& plain : findRecipes(folder)) {
    try {
      if (auto recipe = asGoalRecipe(plain)) recipes.push_back(std::move(*recipe));
    } catch (
        const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the editor says what is wrong with it
    }
  }
  std::ranges::stable_partition(recipes, std::logical_not(), &GoalRecipe::startsFromRun);
  return recipes;
}

}  // namespace calotype::ui
