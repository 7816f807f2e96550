#include "core/encoders/opening.h"

namespace calotype {

Tensor opening_clip(const Tensor& first, int64_t frames, const Tensor& last) {
  Tensor clip = first.new_zeros({first.size(0), frames, first.size(1), first.size(2)});
  clip.select(1, 0).copy_(first);
  if (last.defined()) clip.select(1, -1).copy_(last);
  return clip;
}

}  // namespace calotype
