#pragma once

#include <string>
#include <vector>

#include "core/data/sources/collector.h"

namespace calotype {

inline constexpr size_t kMostShards = 1'000'000;

/// Reads a WebDataset shard: a tar file whose adjacent members with one key form a sample. Samples are later
/// read in place, so a compressed shard is first unpacked into the cache folder. `defaults` has the shard's
/// name, and what its folder hands down.
void scan_shard(const fs::path& path, const Candidate& defaults, Collector& collector);

/// Expands `x-{000..012}.tar` and `{a,b}`, in lists joined by `::`.
std::vector<std::string> expand_shard_list(const std::string& pattern);

}  // namespace calotype
