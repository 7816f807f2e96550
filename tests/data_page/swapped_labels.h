#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace calotype::test {

/// Writes `count` Fashion-MNIST pictures of those classes, drawn by the seed, as IDX files. 2% of them get
/// another of the classes as their label. Returns the names of those.
std::set<std::string> write_swapped_garments(const std::filesystem::path& folder, int count,
                                             const std::vector<int>& classes, int64_t seed);

}  // namespace calotype::test
