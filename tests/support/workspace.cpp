#include "tests/support/workspace.h"

#include <cstdlib>

namespace calotype::test {

fs::path source_path(const std::string& relative) {
  return fs::path(CALOTYPE_SOURCE_DIR) / relative;
}

fs::path fashion_mnist() {
  return "/usr/share/datasets/fashion-mnist";
}

Workspace::Workspace() {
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
}

fs::path Workspace::write(const std::string& relative, std::string_view bytes) const {
  fs::path file = path_ / relative;
  create_folders(file.parent_path());
  write_file(file, bytes);
  return file;
}

}  // namespace calotype::test
