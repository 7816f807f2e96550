#pragma once

#include "core/train/optimizer.h"

namespace calotype {

/// CAME (Luo et al., arXiv 2307.02047), as the came-pytorch package computes it. It divides the gradient by
/// the root of its running square, averages that, and divides again by the root of how far the two disagree.
/// For the matrices along a parameter's last two axes, both squares are kept only as means of rows and of
/// columns.
class Came : public Optimizer {
 public:
  Came(const Shards& shards, OptimizerConfig config);

  /// Collective if the parameters are split: three sums, of rows and columns, of norms, and of rows and
  /// columns.
  void step(double rate, double gradient_norm, int64_t number) override;
  /// "<name>.exp_avg", ".exp_avg_sq" and ".exp_avg_res". Factored ones are two, with "_row" and "_col", which
  /// are whole on every rank.
  StateTensors state() const override;
  Tensors resident() const override;

 private:
  /// Where this rank's values lie among a parameter's matrices, as a block of whole rows or whole matrices.
  struct Span {
    Span(const Shape& whole, Piece piece);

    /// This rank's values, without its piece's padding.
    Tensor own(const Tensor& piece) const { return piece.view(-1).narrow(0, 0, count); }
    /// Of a statistic of all matrices, [M, R] or [M, C], what belongs to the block.
    Tensor rows_of(const Tensor& statistic) const;
    Tensor columns_of(const Tensor& statistic) const;

    int64_t total = 0;  ///< values of the whole parameter
    int64_t count = 0;
    Shape matrices;  ///< [M, R, C] of the whole parameter; empty if it is not factored
    Shape block;     ///< [m, r, C]
    int64_t first_matrix = 0;
    int64_t first_row = 0;
    int64_t offset = 0;  ///< of this rank's first value in the block
  };

  /// A running mean of squares: `values` for each of a piece's, or else the other two.
  struct Squares {
    Tensor values;
    Tensor rows;     ///< [M, R]
    Tensor columns;  ///< [M, C]
  };

  struct Slot {
    const Trained* parameter;
    Span span;
    Tensor mean;
    Squares gradient;
    std::optional<Squares> residual;  ///< vectors have none
  };

  /// One of a slot's two running squares, and how to get the values that it follows.
  struct Tracked {
    const Span* span;
    const Squares* squares;
    std::function<Tensor()> values;
  };

  TensorMap named_state() const;
  void track(const std::vector<Tracked>& all, double decay, double floor) const;
  static Tensor inverse_root(const Span& span, const Squares& squares);
  /// Replaces each with its sum over the ranks that share the parameters.
  void sum_over_pieces(Tensors& tensors) const;

  Group group_;
  std::vector<Slot> slots_;
};

}  // namespace calotype
