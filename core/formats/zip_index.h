#pragma once

#include <map>
#include <string_view>

namespace calotype {

struct ZipMember {
  std::string_view bytes;  ///< as stored
  bool compressed = false;
};

/// Finds each member of a zip or zip64 file in place, so that it can be used without a copy (which libarchive
/// does not offer). Throws InputError with a clause that says what is wrong.
std::map<std::string_view, ZipMember> index_zip(std::string_view file);

}  // namespace calotype
