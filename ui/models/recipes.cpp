#include "ui/models/recipes.h"

#include <QObject>
#include <QStringList>

#include <algorithm>
#include <cstring>

#include "core/families/catalog.h"
#include "ui/models/text_file.h"

namespace calotype::ui {
namespace {

Recipe readRecipe(const fs::path& file) {
  Recipe recipe{.file = file, .title = toQt(file.stem())};
  QStringList comments;
  try {
    for (const QString& line : TextFile::read(file).text.trimmed().split('\n')) {
      if (!line.startsWith('#')) break;
      comments << line.mid(1).trimmed();
    }
  } catch (const std::exception& error) {
    recipe.description = asSentence(QString::fromUtf8(error.what()));
  }
  if (comments.isEmpty()) return recipe;
  recipe.title = comments.takeFirst();
  recipe.description = comments.join(' ').simplified();
  return recipe;
}

QString groupOf(const fs::path& relative) {
  if (!relative.has_parent_path()) return QObject::tr("Other");
  const std::string folder = *relative.begin();
  const FamilySpec* family = family_catalog().find(folder);
  return toQt(family != nullptr ? family->title : folder);
}

/// The catalog's order, with all other groups after it.
std::ptrdiff_t placeOfGroup(const Recipe& recipe) {
  const std::vector<FamilySpec>& families = family_catalog().families;
  return std::ranges::find(families, recipe.group.toStdString(), &FamilySpec::title) - families.begin();
}

}  // namespace

std::vector<Recipe> findRecipes(const fs::path& folder) {
  std::vector<Recipe> recipes;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(folder, absent)) {
    if (entry.path().extension() != ".yaml") continue;
    Recipe& recipe = recipes.emplace_back(readRecipe(entry.path()));
    recipe.group = groupOf(entry.path().lexically_relative(folder));
    recipe.isQuickStart = entry.path() == folder / "quickstart.yaml";
  }
  std::ranges::sort(recipes, [](const Recipe& one, const Recipe& other) {
    const auto name = [](fs::path file) { return file.replace_extension(); };
    if (one.isQuickStart != other.isQuickStart) return one.isQuickStart;
    if (placeOfGroup(one) != placeOfGroup(other)) return placeOfGroup(one) < placeOfGroup(other);
    return ::strverscmp(name(one.file).c_str(), name(other.file).c_str()) < 0;  // 8 before 12
  });
  return recipes;
}

}  // namespace calotype::ui
