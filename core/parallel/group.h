#pragma once

#include <functional>
#include <memory>

#include "core/nn/weights.h"

namespace c10d {
class Backend;
}  // namespace c10d

namespace calotype {

/// Waits for a collective that is under way, and keeps its tensors alive until then.
using Pending = std::function<void()>;

/// What a process's collectives have in common.
struct CollectiveWatch {
  std::function<void()> on_start;
  double seconds_waited = 0;
};

/// Ranks that exchange tensors. All of them must make the same calls in the same order.
class Group {
 public:
  /// This rank alone, which has nobody to exchange with.
  Group() = default;
  Group(std::shared_ptr<c10d::Backend> backend, std::shared_ptr<CollectiveWatch> watch);

  int64_t size() const { return piece_.count; }
  /// This rank's place in the group.
  Piece piece() const { return piece_; }

  Pending sum(const Tensor& tensor) const;
  /// pieces [size * n] takes every rank's own [n].
  Pending gather(Tensor pieces, Tensor own) const;
  /// own [n] takes the sum of this rank's part of everyone's pieces [size * n].
  Pending sum_pieces(Tensor own, Tensor pieces) const;
  Pending broadcast_from_first(const Tensor& tensor) const;

 private:
  template <class Start>
  Pending begin(Tensors held, const Start& start) const;

  std::shared_ptr<c10d::Backend> backend_;
  std::shared_ptr<CollectiveWatch> watch_;
  Piece piece_;
};

}  // namespace calotype
