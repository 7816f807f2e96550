#pragma once

#include <string>
#include <string_view>

#include "core/base/files.h"

namespace calotype {

/// The two hashes by which the hub names content.
enum class HubHash {
  GitSha1,  ///< of "blob <size>\0" and the content; also the form of a commit
  Sha256,   ///< for large files
};

/// Whether text is such a hash in lower-case hexadecimal, and so is safe as a file name.
bool is_hash(std::string_view text, HubHash kind);
std::string hub_hash(const File& file, HubHash kind);

}  // namespace calotype
