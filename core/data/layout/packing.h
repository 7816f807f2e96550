#pragma once

#include <cstdint>
#include <span>
#include <vector>

// Longest-pack-first histogram packing (LPFHP; Krell et al., "Efficient Sequence Packing without
// Cross-contamination", 2021), with the order and tie-breaking that NiT uses.
namespace calotype {

/// `count` packs, each with sequences of these ascending lengths.
struct PackRecipe {
  std::vector<int64_t> lengths;
  int64_t count = 0;
};

/// Works on the histogram, so its time hardly depends on how many sequences there are. Every length is in
/// [1, capacity].
std::vector<PackRecipe> plan_packs(std::span<const int64_t> lengths, int64_t capacity, int64_t most_per_pack);

/// Lists of numbers, stored end to end.
struct Groups {
  std::vector<uint32_t> members;
  std::vector<uint32_t> ends;

  size_t size() const { return ends.size(); }
  std::span<const uint32_t> operator[](size_t group) const;
  void close_group() { ends.push_back(members.size()); }
};

/// Each pack's positions in `lengths`. A slot takes the last unused sequence of its length.
Groups fill_packs(std::span<const int64_t> lengths, const std::vector<PackRecipe>& recipes);

/// GRN's rule instead: a pack takes the longest that are left for as long as they fit, and then the shortest.
/// Within a pack, lengths fall.
Groups pack_from_both_ends(std::span<const int64_t> lengths, int64_t capacity, int64_t most_per_pack);

/// The order of an epoch's packs: the permutation that `torch.randperm` draws from the seed `seed + epoch`.
std::vector<uint32_t> pack_order(size_t count, int64_t seed, int64_t epoch);

}  // namespace calotype
