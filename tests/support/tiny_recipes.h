#pragma once

#include <string>
#include <vector>

#include "tests/support/workspace.h"

namespace calotype::test {

/// One of the ways to train a family, on the smallest model that has it.
struct TinyRecipe {
  std::string name;
  bool has_clips = false;
  std::vector<std::string> settings;  ///< "key=value", over the config

  /// Writes a few captioned pictures of two classes, or clips, and returns a config that trains on them.
  fs::path write_config(const Workspace& workspace) const;
};

/// Every method of every family, whole and under a LoRA. The first ten go twice through the five families.
const std::vector<TinyRecipe>& tiny_recipes();

}  // namespace calotype::test
