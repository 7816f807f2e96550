#pragma once

#include <list>

#include "core/parallel/gradient_sum.h"

namespace calotype {

struct ShardingPlan {
  Mesh mesh;
  bool trained = false;
  bool keeps_blocks = false;                ///< gathered once for each version of the weights (ZeRO-2)
  at::ScalarType block_dtype = at::kFloat;  ///< blocks are gathered as they are computed with
  int64_t bucket_bytes = 0;
};

/// One part of a model, spread over the ranks. Every mode is a mesh: data parallel has groups of one, ZeRO
/// one group of all, and hybrid something between. The module computes as ever: each block is gathered when
/// the block runner comes to it, while the next is on its way, and what lies outside the blocks stays
/// gathered.
class Shards {
 public:
  /// The module's parameters must hold their pieces (Placement::piece).
  Shards(std::shared_ptr<Module> module, ShardingPlan plan);
  Shards(const Shards&) = delete;
  Shards& operator=(const Shards&) = delete;
  ~Shards();

  const Mesh& mesh() const { return plan_.mesh; }
  bool is_split() const { return mesh().shard.size() > 1; }
  /// What this rank owns, under the module's names: what optimisers, averages and checkpoints work on.
  Module& pieces() const;
  /// The shape of the tensor that a piece of this shape is of. `name` is a parameter's, perhaps with one
  /// suffix.
  std::optional<Shape> whole_shape(const std::string& name, const Shape& piece) const;
  /// After the pieces have changed. Collective.
  void refresh();
  /// Frees the blocks that have stayed gathered.
  void release_blocks();

  void begin_last_batch() { sum_.begin_last_batch(); }
  /// After the last backward pass: gives the pieces the gradients of all ranks. Collective.
  void sum_gradients();
  void clear_gradients();

 private:
  class Keeper;
  class Pieces;

  BlockShard& add_shard(std::vector<BlockShard::Member> members, at::ScalarType dtype);

  std::shared_ptr<Module> module_;
  ShardingPlan plan_;
  std::unique_ptr<Pieces> pieces_;
  std::map<std::string, Shape> split_shapes_;
  std::list<BlockShard> shards_;
  std::vector<BlockShard*> blocks_;
  std::vector<BlockShard*> rest_;  ///< one for each dtype
  std::vector<std::unique_ptr<Keeper>> keepers_;
  GradientSum sum_;
};

}  // namespace calotype
