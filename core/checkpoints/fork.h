#pragma once

#include <string>

#include "core/config/family_spec.h"

namespace calotype {

/// What a new run starts from.
struct ForkSource {
  std::filesystem::path checkpoint;  ///< on the machine that will train
  int64_t step = 0;
  std::vector<std::string> roles;
  std::string config;  ///< the text of its config.yaml
  Json model;          ///< its model.json
  /// Whether the new run is on another machine than the old, whose devices and ranks it then leaves behind.
  bool changes_machine = false;
};

/// The config of a new run with the same settings, which starts at step 0 from the checkpoint's weights. It
/// has only the keys that differ from their defaults.
std::string fork_config(const ForkSource& source, const Catalog& catalog);

}  // namespace calotype
