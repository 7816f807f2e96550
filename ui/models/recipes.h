#pragma once

#include <QString>

#include <vector>

#include "ui/models/qt_text.h"

namespace calotype::ui {

/// A config that ships with Calotype. Its first comment line is its title, and the next ones describe it.
struct Recipe {
  fs::path file;
  QString title;
  QString description;
  QString group;  ///< the title of the family that its folder is named after, or else that name
  bool isQuickStart = false;
};

/// Every .yaml under `folder`: the quick start, then the rest by family and by path. Reads the disk.
std::vector<Recipe> findRecipes(const fs::path& folder);

}  // namespace calotype::ui
