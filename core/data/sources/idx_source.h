#pragma once

#include <optional>

#include "core/data/sources/collector.h"

namespace calotype {

/// The IDX file of pictures that `path` is, or that it holds; of several, the training set.
std::optional<fs::path> find_idx_pictures(const fs::path& path);

/// Reads the pictures into memory, with the labels from the file whose name matches.
void scan_idx(const fs::path& path, Collector& collector);

}  // namespace calotype
