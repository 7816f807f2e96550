#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.h"
#include "core/base/files.h"

namespace calotype::test {

/// A file or folder of the source tree, which CALOTYPE_SOURCE_DIR names if the tests have been moved.
fs::path source_path(const std::string& relative);
/// Debian's dataset-fashion-mnist.
fs::path fashion_mnist();

/// A temporary folder. While it lives, XDG_DATA_HOME, XDG_CACHE_HOME and XDG_CONFIG_HOME point into it, so
/// neither the test nor the programs that it starts touch the user's runs. Afterwards the environment is as
/// it was before.
class Workspace {
 public:
  Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const fs::path& path() const { return path_; }
  fs::path operator/(const std::string& relative) const { return path_ / relative; }
  /// Writes a file, with its folders.
  fs::path write(const std::string& relative, std::string_view bytes) const;

 private:
  fs::path path_;
  std::vector<std::string> environment_;
};

/// The message of the InputError that `action` throws, or "(no error)".
template <class Action>
std::string refusal_of(const Action& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace calotype::test
