#pragma once

#include "core/parallel/block_shard.h"
#include "core/parallel/world.h"

namespace calotype {

/// Sums one step's gradients over all ranks while the backward pass goes on. Within a group, each block's are
/// summed and split at once, as no rank has room to keep them whole. Between groups they travel in buckets,
/// and only during the step's last batch.
class GradientSum {
 public:
  GradientSum(Mesh mesh, int64_t bucket_bytes) : mesh_(std::move(mesh)), bucket_bytes_(bucket_bytes) {}

  void begin_last_batch() { is_last_batch_ = true; }
  /// The block has new gradients. It may come again.
  void add(BlockShard& block);
  /// Leaves the sums as the gradients of the blocks' pieces.
  void finish(const std::vector<BlockShard*>& blocks);

 private:
  struct Transfer {
    std::vector<BlockShard*> blocks;
    std::vector<int64_t> lengths;
    Tensor values;
    Pending done;
  };

  void finish_split();
  void keep(BlockShard& block, const Tensor& gradients);
  void put_in_bucket(BlockShard& block);
  void send_bucket();

  Mesh mesh_;
  int64_t bucket_bytes_;
  bool is_last_batch_ = false;
  std::optional<Transfer> split_;       ///< at most one, which bounds the memory of whole gradients
  std::map<BlockShard*, Tensor> kept_;  ///< summed within the group only
  std::vector<std::pair<BlockShard*, Tensor>> bucket_;
  std::vector<Transfer> sent_;
};

}  // namespace calotype
