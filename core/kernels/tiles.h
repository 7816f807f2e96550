#pragma once

#include "core/kernels/product.h"

// The two ways of multiplying one block. Each holds a left factor of at most kBlockRows x kBlockDepth in
// strips, and multiplies it by blocks of right factors. `space` is for its copy.
namespace calotype::kernels {

inline constexpr int64_t kBlockRows = 1040;
inline constexpr int64_t kBlockDepth = 384;

/// Sums of products, as they are written.
class PlainStrips {
 public:
  static int64_t packed_values(int64_t rows, int64_t depth);
  PlainStrips(Strided source, int64_t rows, int64_t depth, float* space);
  /// Without a copy.
  PlainStrips(Strided source, int64_t rows);

  void multiply(const Panels& right, const Target& target, bool is_last = true) const;

 private:
  Strided first_;
  int64_t rows_;
  int64_t strip_stride_;
};

/// Winograd's inner product (1968) for half of the columns, which puts idle adders to work:
///   a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1,
/// where the last two terms are summed once for a whole row or column. It is accurate only for a and b of
/// like size, so each row and column is first scaled by a power of two (Brent, 1970).
class PairedStrips {
 public:
  static int64_t packed_values(int64_t rows, int64_t depth);
  /// Scales a block of packed panels, and fills a row of kTileColumns for each.
  static void balance(const Panels& block, float* values, float* balances);

  /// The source's rows or its columns are dense.
  PairedStrips(Strided source, int64_t rows, int64_t depth, float* space);

  /// No call follows the one that `is_last`.
  void multiply(const Panels& right, const Target& target, bool is_last);

 private:
  Strided source_;
  int64_t rows_;
  int64_t depth_;
  float* space_;
  bool is_packed_;
};

}  // namespace calotype::kernels
