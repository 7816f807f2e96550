#pragma once

#include "core/kernels/kernels.h"

namespace calotype::kernels {

/// SoftmaxAttention's way among a few tokens, which copies nothing.
struct ShortAttention {
  int64_t width = 0;
  int64_t length = 0;

  /// `others` are the result's rows, or the gradients'.
  template <class... Others>
  [[gnu::always_inline]] static bool takes(const HeadShape& shape, const HeadRows& head, Others... others) {
    const auto are_plain = [](auto... rows) { return ((!rows.first.is_bf16 && rows.inner == 1) && ...); };
    return shape.queries == shape.keys && shape.keys <= 64 && shape.keys % (2 * kLanes) == 0 &&
           shape.width % (2 * kLanes) == 0 && are_plain(head.query, head.key, head.value, others...);
  }

  /// The scratch has length (2 length + width) values.
  void forward(const HeadRows& head, Rows y, float* scratch) const;
  void backward(const HeadRows& head, Rows dy, const HeadRows& gradients, float* scratch) const;
};

}  // namespace calotype::kernels
