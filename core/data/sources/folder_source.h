#pragma once

#include <array>

#include "core/data/sources/collector.h"

namespace calotype {

inline constexpr int kDeepestFolder = 64;

/// What a picture's caption file may be called, in any letter case. The first that exists is read.
std::array<std::string, 3> caption_file_names(const std::string& picture);

/// Reads a tree of pictures and clips with whatever goes with them: caption files, masks, references,
/// metadata tables, class folders, kohya's N_name folders, train and validation folders, and shards.
void scan_folder(const fs::path& root, Collector& collector);

/// Reads one picture or clip, with its caption, mask and references.
void scan_single_file(const fs::path& path, Collector& collector);

/// Reads a JSONL or CSV list, whose paths may lead anywhere.
void scan_list(const fs::path& path, Collector& collector);

}  // namespace calotype
