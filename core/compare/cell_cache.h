#pragma once

#include <functional>
#include <set>

#include "core/base/files.h"
#include "core/base/json.h"

namespace calotype {

/// Folders named by a hash of all that decides their content, so nothing in it can go stale. Processes may
/// share it.
class CellCache {
 public:
  /// In the user's cache folder. Throws InputError if that cannot be written.
  explicit CellCache(uint64_t most_bytes);

  const fs::path& folder() const { return folder_; }
  /// Where that entry is or would be. It counts as used now, and trim() spares it.
  fs::path entry(const Json& key);
  /// The entry appears whole or not at all.
  static void store(const fs::path& entry, const std::function<void(const fs::path& staging)>& fill);
  /// Removes the longest unused entries until the rest fit, and what cancelled commands left.
  void trim() const;

 private:
  fs::path folder_;
  uint64_t most_bytes_;
  std::set<fs::path> in_use_;
};

}  // namespace calotype
