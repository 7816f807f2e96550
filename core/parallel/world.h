#pragma once

#include <c10/util/ScopeExit.h>

#include "core/launch/rank_place.h"
#include "core/parallel/group.h"
#include "core/parallel/lifelines.h"

namespace calotype {

/// The ranks as groups of equal size, each of which holds one copy of a part.
struct Mesh {
  Group shard;       ///< this rank's group
  Group replicas;    ///< the ranks that hold the same piece in all groups
  Group host_shard;  ///< `shard` on the CPU, for saving. Only the first group has it.
};

/// All the ranks of a job. Rank 0 leads: it alone reads and writes the run folder. Unless said otherwise,
/// every rank must make the same calls in the same order. In a job of one they cost nothing.
class World {
 public:
  using Spell = c10::scope_exit<std::function<void()>>;

  World();
  /// Finds the other ranks. `timeout` is the deadline for a hung one.
  World(const RankPlace& place, double timeout, Lifelines::LastWords last_words);
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  const RankPlace& place() const { return place_; }
  int64_t size() const { return place_.size; }
  bool is_leader() const { return place_.is_leader(); }
  double seconds_waited() const { return watch_->seconds_waited; }

  /// Makes every `ranks` neighbours work on the same examples, each on a share of their tokens. Not
  /// collective.
  void share_examples(int64_t ranks) { sequence_ranks_ = ranks; }
  int64_t sequence_ranks() const { return sequence_ranks_; }
  /// Which share of a batch's examples falls to this rank.
  Piece data_share() const { return {place_.rank / sequence_ranks_, size() / sequence_ranks_}; }
  /// Whether a lower rank has the same examples, and so is the one to count them.
  bool repeats_examples() const { return place_.rank % sequence_ranks_ != 0; }
  /// Of a value for each rank, those of the ranks that count their examples.
  std::vector<Json> without_repeats(std::vector<Json> values) const;

  /// Every rank's value, by rank.
  std::vector<Json> exchange(const Json& own);
  void wait_for_all() { exchange({}); }
  /// Rank 0's value.
  Json leaders(const Json& own);
  /// Overwrites a tensor on the CPU with the leader's.
  void copy_leaders(const Tensor& tensor);
  const Mesh& mesh(int64_t group_size, at::Device device);

  /// While the result lives, the others wait for this rank without a deadline. Not collective.
  [[nodiscard]] Spell busy() { return busier_by(1); }
  /// Interrupts a spell of busy().
  [[nodiscard]] Spell punctual() { return busier_by(-1); }

  /// This rank's failure as a verdict.
  Verdict blame_self(const std::string& cause, int exit_status, bool is_final) const;
  /// See Lifelines::conclude.
  Verdict conclude(const Verdict& own);

 private:
  struct Connections;

  Spell busier_by(int spells);
  Group form(const std::string& name, int64_t rank, int64_t size, at::Device device, bool is_counted = true);

  RankPlace place_;
  int64_t sequence_ranks_ = 1;
  std::shared_ptr<CollectiveWatch> watch_ = std::make_shared<CollectiveWatch>();
  std::unique_ptr<Connections> connections_;
  Group host_;
  std::map<int64_t, Mesh> meshes_;
};

}  // namespace calotype
