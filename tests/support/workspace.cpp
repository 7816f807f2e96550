#include "tests/support/workspace.h"

#include <unistd.h>

#include <cstdlib>

#include "core/base/paths.h"

namespace calotype::test {

fs::path source_path(const std::string& relative) {
  return fs::path(environment("CALOTYPE_SOURCE_DIR").value_or(CALOTYPE_SOURCE_DIR)) / relative;
}

fs::path fashion_mnist() {
  return "/usr/share/datasets/fashion-mnist";
}

Workspace::Workspace() {
  for (char** entry = environ; *entry != nullptr; ++entry) environment_.emplace_back(*entry);
  std::string name = (fs::temp_directory_path() / "calotype-test-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) throw IoError("create the folder", name, errno);
  path_ = fs::canonical(name);
  ::setenv("XDG_DATA_HOME", (path_ / ".data").c_str(), 1);
  ::setenv("XDG_CACHE_HOME", (path_ / ".cache").c_str(), 1);
  ::setenv("XDG_CONFIG_HOME", (path_ / ".config").c_str(), 1);
}

Workspace::~Workspace() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  ::clearenv();
  for (const std::string& entry : environment_) {
    const size_t equals = entry.find('=');
    ::setenv(entry.substr(0, equals).c_str(), entry.substr(equals + 1).c_str(), 1);
  }
}

fs::path Workspace::write(const std::string& relative, std::string_view bytes) const {
  fs::path file = path_ / relative;
  create_folders(file.parent_path());
  write_file(file, bytes);
  return file;
}

}  // namespace calotype::test
