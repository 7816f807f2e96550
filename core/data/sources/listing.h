#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/files.h"

namespace calotype {

/// What a file is, going by its name. Whether media is a picture or a clip is left to its content.
enum class FileRole { Media, UnsupportedPicture, Caption, Table, Shard, Other };

FileRole role_of(std::string_view name);
/// Why files of this UnsupportedPicture's type are not read, and what to do.
std::string unsupported_reason(std::string_view name);
/// Hidden files, and what systems, editors and browsers leave behind.
bool is_system_name(std::string_view name);

/// "a.b.jpg" has the stem "a.b" and the extension "jpg", which is given in lower case.
std::string_view stem_of(std::string_view name);
std::string extension_of(std::string_view name);

/// One folder's content without system files, sorted by bytes, so that no file system changes the order.
class Listing {
 public:
  /// Links are followed. A folder that cannot be read is empty, with `error` set.
  explicit Listing(const fs::path& folder);

  std::vector<std::string> files;
  std::vector<std::string> folders;
  std::string error;

  /// The file of this name or, failing that, one that differs only in case or composition. Else null.
  const std::string* find(const std::string& name) const;
  /// A picture with this stem, likewise.
  const std::string* find_media(std::string_view stem) const;

 private:
  using FoldedNames = std::unordered_map<std::string, uint32_t>;

  // Built on first need: most folders never do.
  mutable FoldedNames by_folded_name_;
  mutable FoldedNames media_by_folded_stem_;
  mutable bool stems_known_ = false;
};

}  // namespace calotype
