#include "core/parallel/gradient_sum.h"

namespace calotype {

void GradientSum::add(BlockShard& block) {
  if (!block.has_gradients()) return;
  if (mesh_.shard.size() == 1) {
    if (is_last_batch_) keep(block, block.take_gradients().flatten());  // until then autograd accumulates
    return;
  }
  finish_split();
  const Tensor pieces = block.take_gradients();
  const Tensor own = pieces.new_empty({pieces.size(1)});
  split_ = {.blocks = {&block}, .values = own, .done = mesh_.shard.sum_pieces(own, pieces.flatten())};
}

void GradientSum::finish_split() {
  if (!split_) return;
  const Transfer split = std::move(*split_);
  split_.reset();
  split.done();
  keep(*split.blocks[0], split.values);
}

void GradientSum::keep(BlockShard& block, const Tensor& gradients) {
  Tensor& kept = kept_[&block];
  kept = kept.defined() ? kept.add_(gradients) : gradients;
  if (is_last_batch_ && mesh_.replicas.size() > 1) put_in_bucket(block);
}

void GradientSum::put_in_bucket(BlockShard& block) {
  bucket_.emplace_back(&block, kept_.extract(&block).mapped());
  size_t bytes = 0;
  for (const auto& [owner, gradients] : bucket_) bytes += gradients.nbytes();
  if (std::cmp_greater_equal(bytes, bucket_bytes_)) send_bucket();
}

void GradientSum::send_bucket() {
  if (bucket_.empty()) return;
  Transfer& transfer = sent_.emplace_back();
  Tensors contents;
  for (const auto& [block, gradients] : std::exchange(bucket_, {})) {
    transfer.blocks.push_back(block);
    transfer.lengths.push_back(gradients.numel());
    contents.push_back(gradients);
  }
  transfer.values = contents.size() == 1 ? contents[0] : at::cat(contents);
  transfer.done = mesh_.replicas.sum(transfer.values);
}

void GradientSum::finish(const std::vector<BlockShard*>& blocks) {
  is_last_batch_ = true;
  for (BlockShard* block : blocks) add(*block);
  finish_split();
  for (BlockShard* block : blocks) {
    if (!kept_.contains(block)) continue;
    mesh_.replicas.size() > 1 ? put_in_bucket(*block) : block->give_gradients(kept_.extract(block).mapped());
  }
  send_bucket();
  for (const Transfer& transfer : std::exchange(sent_, {})) {
    transfer.done();
    const Tensors sums = transfer.values.split_with_sizes(transfer.lengths);
    for (size_t index = 0; index < sums.size(); ++index) transfer.blocks[index]->give_gradients(sums[index]);
  }
  is_last_batch_ = false;
}

}  // namespace calotype
