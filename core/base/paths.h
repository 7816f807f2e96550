#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace calotype {

namespace fs = std::filesystem;

/// A variable's value, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

fs::path home_folder();
/// Expands a leading `~`, anchors a relative path at `base`, and drops a trailing slash.
fs::path resolve_path(const std::string& typed, const fs::path& base = fs::current_path());
/// Whether `path` is `folder` or lies under it, once links are followed.
bool is_inside(const fs::path& path, const fs::path& folder);

fs::path user_data_folder();   ///< $XDG_DATA_HOME/calotype
fs::path user_cache_folder();  ///< $XDG_CACHE_HOME/calotype
/// One of the three programs, which stand side by side.
fs::path sibling_program(const std::string& name);
/// The configs that ship with the programs.
fs::path recipes_folder();

}  // namespace calotype
