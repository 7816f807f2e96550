#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"

namespace calotype {

/// One model's folder in the cache that huggingface_hub keeps:
///   refs/<revision>              a commit
///   snapshots/<commit>/<path>    a link to a blob
///   blobs/<hash>[.incomplete]    content
/// Callers check that commits and hashes are hexadecimal, and that paths stay inside their folder.
class HubCache {
 public:
  HubCache(const fs::path& root, const std::string& repository);

  /// The commit that a revision last meant.
  std::optional<std::string> commit_of(const std::string& revision) const;
  void remember(const std::string& revision, const std::string& commit) const;

  fs::path snapshot(const std::string& commit) const { return folder_ / "snapshots" / commit; }
  /// The paths of what a snapshot holds so far.
  std::vector<std::string> files_of(const std::string& commit) const;

  fs::path blob(const std::string& hash) const { return folder_ / "blobs" / hash; }
  /// Waits until no other process, ours or Python's, is downloading this blob. Held until the file is closed.
  File lock(const std::string& hash, const std::function<bool()>& cancelled) const;
  /// Makes a blob appear in a snapshot.
  void link(const std::string& hash, const std::string& commit, const std::string& path) const;

 private:
  fs::path folder_;
  fs::path locks_;
};

/// Sleeps. Throws FetchCancelled as soon as `cancelled`, if there is one, says so.
void wait_unless_cancelled(double seconds, const std::function<bool()>& cancelled);

}  // namespace calotype
