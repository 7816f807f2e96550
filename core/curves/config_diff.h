#pragma once

#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/run/run_folder.h"

namespace calotype {

/// One key of several runs' configs.
struct ComparedSetting {
  std::string key;           ///< "optimizer.learning_rate"
  std::vector<Json> values;  ///< one for each run; null where it has none

  bool differs() const;
  /// A run's value as it would be typed, or nothing.
  std::string text(size_t run) const;
};

/// Every key of the runs' latest attempts, in the order of their configs. Throws InputError for a config that
/// cannot be read.
std::vector<ComparedSetting> compare_configs(const std::vector<RunFolder>& runs);

}  // namespace calotype
