#pragma once

#include "core/config/config.h"
#include "core/train/compute.h"
#include "core/train/container.h"

namespace calotype {

/// What the `parallel` settings come to for each part of a model.
class Sharding {
 public:
  /// Throws InputError.
  Sharding(const Settings& settings, const RankPlace& place);

  int64_t sequence_ranks() const { return std::min(config_.sequence_ranks, place_.size); }
  /// What this rank keeps of the part's parameters.
  Piece piece_of(const std::string& role, const PartPolicy& policy) const;
  /// Whether its whole weights stay in memory beside that piece.
  bool keeps_wholes(const Part& part) const { return mode_of(part.role, part.policy) == "zero2"; }
  /// Throws InputError if `parallel.parts` names a part that the model lacks, or a packed one is to be split.
  void check_roles(const Container& model, const Settings& settings) const;
  /// For a model whose parts hold their pieces. Collective.
  void spread(Container& model, const Compute& compute) const;

 private:
  std::string mode_of(const std::string& role, const PartPolicy& policy) const;

  ParallelConfig config_;
  RankPlace place_;
  int64_t hybrid_group_size_;
  std::map<std::string, std::string> modes_;  ///< by role
};

}  // namespace calotype
