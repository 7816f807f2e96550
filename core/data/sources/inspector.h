#pragma once

#include <mutex>
#include <stop_token>
#include <vector>

#include "core/data/sources/sample_index.h"
#include "core/data/sources/scan_options.h"

namespace calotype {

/// Proves files sound by decoding them, and remembers the result in the cache folder, so that the next start
/// need only see that they are unchanged.
class Inspector {
 public:
  Inspector(const SourceOptions& source, const ScanOptions& options);

  /// One entry for a picture, and one for each frame or window taken from a clip. Throws UnusableFile.
  /// Thread-safe.
  std::vector<MediaFacts> inspect(const FileSlice& slice, const std::stop_token& stop, TimeRange range = {});

  /// A scan that saw only part of the source keeps what was known of the rest. Failure is ignored: it costs
  /// only time.
  void save(bool saw_everything);

 private:
  const ScanOptions& options_;
  fs::path record_path_;
  std::vector<MediaFacts> known_;  ///< by stamp, then frame
  std::mutex mutex_;
  std::vector<MediaFacts> seen_;
};

}  // namespace calotype
