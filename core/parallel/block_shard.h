#pragma once

#include "core/parallel/group.h"

namespace calotype {

/// Parameters that are gathered together. This rank has a piece of each, and the whole ones have memory only
/// while they are gathered. They stay the same tensors throughout, so a graph that saved them in the forward
/// pass finds them filled again in the backward pass.
class BlockShard {
 public:
  struct Member {
    Parameter* whole;
    const Parameter* piece;  ///< `whole` itself in a group of one
  };

  /// The whole parameters are given `dtype`. All the pieces must have one dtype.
  BlockShard(std::vector<Member> members, Group group, at::ScalarType dtype, bool trained);

  const std::vector<Member>& members() const { return members_; }

  /// Starts to gather, unless that has been done.
  void request();
  /// Makes the whole parameters usable.
  void gather();
  void release();

  /// Takes the gradients off the whole parameters: [ranks, the length of the pieces], fp32. Those that are
  /// missing count as zeros.
  Tensor take_gradients();
  /// Adds the pieces' gradients, [their length], to those parameters that had one to take.
  void give_gradients(const Tensor& summed);
  bool has_gradients() const;
  void clear_gradients();

 private:
  std::vector<Member> members_;
  Group group_;
  std::vector<int64_t> lengths_;  ///< of the pieces
  int64_t total_length_ = 0;
  std::vector<bool> had_gradient_;
  Tensor wholes_;  ///< end to end, each padded to its pieces' length
  Tensor arriving_;
  Pending arrival_;
};

}  // namespace calotype
