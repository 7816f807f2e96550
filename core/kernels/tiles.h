#pragma once

#include "core/kernels/product.h"

// The two ways to multiply at most kBlockRows of a left factor by one block of panels. `space` is for a copy
// of those rows.
namespace calotype::kernels {

/// The two rows before a dense panel. A paired tile also reads that far beyond one.
inline constexpr int64_t kPanelHead = 2 * kTileColumns;

/// Sums of products, as they are written. `space` may be null.
void multiply_plainly(Strided left, int64_t rows, const Panels& right, const Target& target, float* space);

/// Winograd's inner product (1968) for half of the terms, which puts idle adders to work:
///   a0 b0 + a1 b1 = (a0 + b1) (a1 + b0) - a0 a1 - b0 b1,
/// where the last two terms are summed once for a whole row or column. That is accurate only if a and b are
/// of like size, so each row and column is first divided by its unit, a power of two (Brent, 1970).
void multiply_in_pairs(Strided left, int64_t rows, const Panels& right, const Target& target, float* space,
                       Ahead ahead);

/// Prepares a block of dense panels for that. Their units and corrections go in the head of each.
void balance_panels(const Panels& block, float* values);

}  // namespace calotype::kernels
