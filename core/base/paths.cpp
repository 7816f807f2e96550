#include "core/base/paths.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace calotype {
namespace {

fs::path xdg_folder(const char* variable, const char* fallback) {
  const fs::path named = environment(variable).value_or("");
  return (named.is_absolute() ? named : home_folder() / fallback) / "calotype";
}

fs::path program_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path();
}

fs::path without_trailing_slash(const fs::path& path) {
  return path.has_filename() ? path : path.parent_path();
}

}  // namespace

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

fs::path home_folder() {
  if (const auto home = environment("HOME")) return *home;
  const passwd* user = ::getpwuid(::getuid());
  return user != nullptr ? user->pw_dir : "/";
}

fs::path resolve_path(const std::string& typed, const fs::path& base) {
  fs::path path = typed;
  if (typed == "~" || typed.starts_with("~/")) path = home_folder().string() + typed.substr(1);
  // `link/..` is the parent of the link's target, so `..` cannot be folded as text.
  fs::path result;
  for (const fs::path& part : fs::absolute(base / path)) {
    std::error_code unreadable;
    if (part == ".." && fs::is_symlink(result, unreadable)) {
      const fs::path target = fs::canonical(result, unreadable);
      if (!unreadable) result = target;
    }
    result = without_trailing_slash((result / part).lexically_normal());
  }
  return result;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  std::error_code inner_error;
  std::error_code outer_error;
  const fs::path inner = fs::weakly_canonical(path, inner_error);
  const fs::path outer = without_trailing_slash(fs::weakly_canonical(folder, outer_error));
  if (inner_error || outer_error) return false;
  return std::mismatch(outer.begin(), outer.end(), inner.begin(), inner.end()).first == outer.end();
}

fs::path user_data_folder() {
  return xdg_folder("XDG_DATA_HOME", ".local/share");
}

fs::path user_cache_folder() {
  return xdg_folder("XDG_CACHE_HOME", ".cache");
}

fs::path sibling_program(const std::string& name) {
  return program_folder() / name;
}

fs::path recipes_folder() {
  return program_folder().parent_path() / "share/calotype/configs";
}

}  // namespace calotype
