#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/data/dataset.h"
#include "core/data/sources/listing.h"

namespace calotype {

struct CaptionFile {
  fs::path path;        ///< which need not exist yet
  std::string text;     ///< all its lines, without the last line break
  std::string version;  ///< changes with its bytes
};

/// The files that a dataset's captions are read from. This is the only code that writes into a dataset.
class CaptionFiles {
 public:
  explicit CaptionFiles(const Dataset& dataset) : dataset_(dataset) {}

  /// The file that the trainer reads, or would read if it existed. Throws InputError, which says why, if the
  /// caption has no file of its own.
  fs::path locate(int64_t sample);
  /// Throws likewise, and if the file is not text.
  CaptionFile read(int64_t sample);
  /// Replaces the file whole, keeping its encoding, line endings and permissions. Throws InputError if it is
  /// not of `version`, where one is given.
  CaptionFile write(int64_t sample, const std::string& text, const std::optional<std::string>& version);

 private:
  const Listing& listing_of(const fs::path& folder);
  /// The metadata table that speaks for a picture of a tree, if it gives the caption.
  std::optional<fs::path> captioning_table(const fs::path& root, const fs::path& name);

  const Dataset& dataset_;
  std::map<fs::path, std::pair<fs::file_time_type, Listing>> listings_;
  std::map<fs::path, std::set<std::string>> captioned_by_table_;  ///< folded paths
};

}  // namespace calotype
