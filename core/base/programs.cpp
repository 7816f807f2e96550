#include "core/base/programs.h"

#include <unistd.h>

#include "core/base/paths.h"
#include "core/base/text.h"

namespace calotype {

std::optional<fs::path> find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : split(is_path ? "" : environment("PATH").value_or("/usr/bin:/bin"), ':')) {
    fs::path file = fs::path(folder) / name;
    std::error_code unreadable;
    if (fs::is_regular_file(file, unreadable) && ::access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace calotype
