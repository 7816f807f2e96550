#include "core/train/moments.h"

namespace calotype {
namespace {

constexpr int64_t kMomentBlock = 256;

}  // namespace

Moment::Moment(const Tensor& like, Kind kind) : kind_(kind), shape_(like.sizes().vec()) {
  if (kind == Kind::Plain) {
    values_ = at::zeros_like(like);
    return;
  }
  const int64_t blocks = (like.numel() + kMomentBlock - 1) / kMomentBlock;
  values_ = like.new_zeros({blocks, kMomentBlock}, kind == Kind::SignedBytes ? at::kChar : at::kByte);
  scales_ = like.new_zeros({blocks, 1}, at::kFloat);
}

Tensor Moment::get() const {
  if (kind_ == Kind::Plain) return values_;
  const Tensor roots = values_.to(at::kFloat).div_(kind_ == Kind::SignedBytes ? 127 : 255);
  const Tensor shares = kind_ == Kind::SignedBytes ? roots.mul_(roots.abs()) : roots.square_().square_();
  return shares.mul_(scales_).flatten().narrow(0, 0, element_count(shape_).value()).view(shape_);
}

void Moment::set(const Tensor& values, double dither) {
  if (kind_ == Kind::Plain) {
    if (!values.is_same(values_)) values_.copy_(values);
    return;
  }
  const Tensor blocks =
      at::constant_pad_nd(values.flatten().to(values_.device()), {0, values_.numel() - values.numel()})
          .view(values_.sizes());
  const Tensor sizes = blocks.abs();
  scales_.copy_(sizes.amax(1, true));
  sizes.div_(scales_).nan_to_num_(0).sqrt_();
  if (kind_ == Kind::SignedBytes) {
    values_.copy_(sizes.mul_(127).add_(dither).floor_().clamp_max_(127).copysign_(blocks));
  } else {
    // A square that became 0 under a mean that did not would make a huge step.
    values_.copy_(sizes.sqrt_().mul_(255).add_(dither).floor_().clamp_(1, 255));
  }
}

}  // namespace calotype
