#pragma once

#include "core/kernels/kernels.h"

// Matrix products in fp32, after Goto and van de Geijn (2008): a tile of the result stays in registers, and
// blocks of the factors in the caches. Each value is summed in one order, however the result is cut into rows
// and panels.
namespace calotype::kernels {

inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kPairedTileRows = 5;
inline constexpr int64_t kTileColumns = 16;
inline constexpr int64_t kBlockRows = 150;
inline constexpr int64_t kBlockDepth = 256;

struct Strided {
  const float* values = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;

  [[gnu::always_inline]] Strided from(int64_t row, int64_t column) const {
    return {values + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  [[gnu::always_inline]] Strided transposed() const { return {values, column_stride, row_stride}; }
};

/// Where a product goes.
struct Target {
  float* values = nullptr;
  int64_t row_stride = 0;
  /// What each row starts from, with its stride: nothing, a bias with a stride of 0, or the target itself.
  const float* start = nullptr;
  int64_t start_stride = 0;

  [[gnu::always_inline]] Target from(int64_t row, int64_t column) const {
    return {values + row * row_stride + column, row_stride,
            start != nullptr ? start + row * start_stride + column : nullptr, start_stride};
  }
  [[gnu::always_inline]] Target added_to() const { return {values, row_stride, values, row_stride}; }
};

/// A right factor as the tiles read it: blocks of kBlockDepth rows, each in panels of kTileColumns, of which
/// the last has whole lanes.
struct Panels {
  const float* values = nullptr;
  int64_t depth = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t panel_stride = 0;
  int64_t block_stride = 0;
  /// For Winograd's pairs, which tiles.h describes. A left factor's rows or its columns must then be dense.
  bool is_paired = false;

  /// A matrix of dense rows and whole lanes, without a copy.
  static Panels as_it_lies(Strided matrix, int64_t depth, int64_t columns);

  static int64_t packed_values(int64_t depth, int64_t columns);
  /// Dense ones in that many values of `space`, which fill() completes.
  static Panels laid_out(int64_t depth, int64_t columns, bool is_paired, float* space);
  void fill(Strided source) const;

  /// From a panel's first column on, and no larger than what is left. Beyond one block, from a block's first
  /// row.
  [[gnu::always_inline]] Panels part(int64_t row, int64_t rows, int64_t column, int64_t width) const {
    Panels some = *this;
    some.values += row / kBlockDepth * block_stride + row % kBlockDepth * row_stride +
                   column / kTileColumns * panel_stride;
    some.depth = extent(row, depth, rows);
    some.columns = extent(column, columns, width);
    return some;
  }
};

/// Whether a product is large enough to gain by pairs.
constexpr bool repays_pairs(int64_t rows, int64_t depth, int64_t columns) {
  return rows >= 48 && depth >= 48 && columns >= 48;
}

/// Enough for a copy of one block of a left factor.
inline constexpr int64_t kLeftSpace = (kBlockRows + kTileColumns) * (kBlockDepth + kLanes);

/// Memory that is wanted soon. Paired tiles fetch it as they go, instead of the next panel.
struct Ahead {
  const float* values = nullptr;
  int64_t count = 0;

  [[gnu::always_inline]] Ahead part(int64_t first, int64_t end, int64_t of) const {
    return {values + count * first / of, count * (end - first) / of};
  }
};

/// target = start + left right. Unless `right` is paired, `left_space` may be null.
void multiply(Strided left, int64_t rows, const Panels& right, Target target, float* left_space,
              Ahead ahead = {});

}  // namespace calotype::kernels
