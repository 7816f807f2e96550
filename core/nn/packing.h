#pragma once

#include <vector>

#include "core/nn/module.h"

namespace calotype {

/// B sequences laid end to end as N tokens, with no padding. The lengths stay on the host.
class Packing {
 public:
  /// Neighbouring sequences of one length, which can be treated as a batch.
  struct Run {
    int64_t count;
    int64_t length;
  };

  Packing(std::vector<int64_t> lengths, at::Device device);

  const std::vector<int64_t>& lengths() const { return lengths_; }
  const std::vector<Run>& runs() const { return runs_; }
  bool is_uniform() const { return runs_.size() == 1; }
  int64_t longest() const;
  /// [B + 1] int32 on the device: where each sequence starts, then N.
  const Tensor& offsets() const { return offsets_; }

  /// [B, ...] -> [N, ...]: each token gets its sequence's row.
  Tensor per_token(const Tensor& rows) const;
  /// [N] -> [B]: the mean over each sequence.
  Tensor mean_per_sequence(const Tensor& values) const;

  /// Views of tokens [N, D] and of rows [B, D] that broadcast against each other, so that every token meets
  /// its sequence's row: [B, L, D] and [B, 1, D] if all lengths are L, which copies nothing; else [N, 1, D]
  /// twice.
  Tensor grouped(const Tensor& tokens) const;
  Tensor for_groups(const Tensor& rows) const;

 private:
  std::vector<int64_t> lengths_;
  std::vector<Run> runs_;
  Tensor offsets_;
  Tensor owners_;  // [N]: the sequence of each token
};

}  // namespace calotype
