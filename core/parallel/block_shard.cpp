#include "core/parallel/block_shard.h"

#include <algorithm>

#include "core/nn/hollow.h"

namespace calotype {

BlockShard::BlockShard(std::vector<Member> members, Group group, at::ScalarType dtype, bool trained)
    : members_(std::move(members)), group_(std::move(group)), had_gradient_(members_.size()) {
  for (const Member& member : members_) total_length_ += lengths_.emplace_back(member.piece->value.numel());
  if (group_.size() == 1) return;
  wholes_ = at::empty({group_.size() * total_length_}, members_[0].piece->value.options().dtype(dtype));
  int64_t offset = 0;
  for (const Member& member : members_) {
    // Not a view: filling `wholes_` would then count as changing a tensor that autograd has saved.
    member.whole->value = wholes_.new_empty({0}).set_(wholes_.storage(), offset, member.whole->shape);
    member.whole->value.requires_grad_(trained && !member.whole->is_frozen);
    offset += group_.size() * member.piece->value.numel();
  }
  release();
}

void BlockShard::request() {
  if (group_.size() == 1 || arrival_ || !is_hollow(wholes_)) return;
  const at::NoGradGuard no_gradients;
  Tensors pieces;
  for (const Member& member : members_) pieces.push_back(member.piece->value);
  arriving_ = at::empty({group_.size(), total_length_}, wholes_.options());
  arrival_ = group_.gather(arriving_.flatten(), at::cat(pieces).to(wholes_.options()));
}

void BlockShard::gather() {
  request();
  if (!arrival_) return;
  std::exchange(arrival_, {})();
  refill(wholes_);
  int64_t offset = 0;
  for (const Tensor& pieces : std::exchange(arriving_, {}).split_with_sizes(lengths_, 1)) {
    wholes_.narrow(0, offset, pieces.numel()).view(pieces.sizes()).copy_(pieces);
    offset += pieces.numel();
  }
}

void BlockShard::release() {
  if (group_.size() == 1) return;
  if (arrival_) std::exchange(arrival_, {})();
  arriving_.reset();
  hollow_out(wholes_);
}

bool BlockShard::has_gradients() const {
  return std::ranges::any_of(members_,
                             [](const Member& member) { return member.whole->value.grad().defined(); });
}

Tensor BlockShard::take_gradients() {
  const at::NoGradGuard no_gradients;
  Tensor taken = members_[0].piece->value.new_empty({group_.size(), total_length_}, at::kFloat);
  const Tensors places = taken.split_with_sizes(lengths_, 1);
  for (size_t index = 0; index < members_.size(); ++index) {
    const Tensor gradient = std::exchange(members_[index].whole->value.mutable_grad(), {});
    const Tensor& place = places[index];
    if (!gradient.defined()) {
      place.zero_();
      continue;
    }
    had_gradient_[index] = true;
    const int64_t padding = place.numel() - gradient.numel();
    const Tensor padded = padding > 0 ? at::constant_pad_nd(gradient.flatten(), {0, padding}) : gradient;
    place.copy_(padded.reshape(place.sizes()));
  }
  return taken;
}

void BlockShard::give_gradients(const Tensor& summed) {
  const Tensors gradients = summed.split_with_sizes(lengths_);
  for (size_t index = 0; index < members_.size(); ++index) {
    if (!had_gradient_[index]) continue;
    const Tensor& piece = members_[index].piece->value;
    const Tensor gradient = gradients[index].view(piece.sizes());
    piece.mutable_grad() = piece.grad().defined() ? piece.grad() + gradient : gradient;
  }
}

void BlockShard::clear_gradients() {
  had_gradient_.assign(members_.size(), false);
  for (const Member& member : members_) member.whole->value.mutable_grad().reset();
}

}  // namespace calotype
