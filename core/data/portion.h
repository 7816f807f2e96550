#pragma once

#include "core/data/examples.h"
#include "core/parallel/world.h"

namespace calotype {

/// One rank's part of some batches of the global plan.
struct Portion {
  std::vector<Batch> batches;
  std::vector<LostFile> lost;
  std::vector<int64_t> samples;  ///< of each example, by its place in the dataset
  int64_t examples = 0;
  int64_t tokens = 0;

  /// Adds this rank's part of a batch: neighbouring examples, with as equal a share of the tokens as may be.
  /// It can be empty.
  void add(const ExampleMaker& maker, std::span<const View> views, std::optional<int64_t> step,
           int64_t first_position, Piece share);

  /// Collective. Afterwards `lost`, `samples` and the counts are those of all ranks, rank after rank, the
  /// batches that are empty everywhere are gone, and any other empty one is a stand-in.
  void settle(const ExampleMaker& maker, World& world);
};

/// The indices [first, last) that fall to a rank: those whose middle token lies in its share of all tokens.
std::pair<size_t, size_t> range_of_rank(const std::vector<int64_t>& tokens, int64_t rank, int64_t ranks);

}  // namespace calotype
