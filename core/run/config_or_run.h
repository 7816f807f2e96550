#pragma once

#include "core/base/paths.h"
#include "core/run/run_folder.h"

namespace calotype {

/// For an argument that names a config or a run: nothing if it is a file, or ends as a config does. Throws
/// InputError if it is no run either.
inline std::optional<RunFolder> find_run_unless_config(const std::string& typed) {
  const fs::path path = resolve_path(typed);
  const bool is_yaml = path.extension() == ".yaml" || path.extension() == ".yml";
  if (!fs::is_directory(path) && (is_yaml || fs::exists(path))) return std::nullopt;
  return RunFolder::find(typed);
}

}  // namespace calotype
