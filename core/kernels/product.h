#pragma once

#include <cstdint>

// Matrix products in fp32, after Goto and van de Geijn (2008): a tile of the result stays in registers, a
// strip of the left factor in the first cache, and a block of the right one in the second. Each value is
// summed in one order, however the result is cut into tasks.
namespace calotype::kernels {

inline constexpr int64_t kTileRows = 6;
inline constexpr int64_t kTileColumns = 16;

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

/// A right factor as the tiles read it: panels of kTileColumns, of which the last has whole lanes.
struct Panels {
  const float* values = nullptr;
  int64_t depth = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t panel_stride = 0;

  /// For pairs: the units and corrections of each block of each panel.
  const float* balances = nullptr;

  static int64_t packed_values(int64_t depth, int64_t columns);
  /// A copy in `space`, where each panel is dense.
  static Panels packed(Strided source, int64_t depth, int64_t columns, bool is_paired, float* space);

  /// From the start of a panel on.
  [[gnu::always_inline]] Panels from(int64_t row, int64_t column) const {
    return {values + row * row_stride + column / kTileColumns * panel_stride,
            depth - row,
            columns - column,
            row_stride,
            panel_stride,
            balances != nullptr ? balances + column : nullptr};
  }
};

/// Whether a product is large enough for Winograd's pairs, which tiles.h describes.
bool repays_pairs(int64_t rows, int64_t depth, int64_t columns);

/// How many values a copy of a left factor may take.
int64_t strip_space(int64_t rows, int64_t depth);
/// target = start + left right. Only pairs need the `space`.
void multiply(Strided left, int64_t rows, const Panels& right, Target target, float* space);

/// The same for factors of any size and strides, which it packs a block at a time.
struct Product {
  Strided left;
  Strided right;
  Target target;
  int64_t rows = 0;
  int64_t depth = 0;
  int64_t columns = 0;
  /// If so, the left factor's rows or its columns are dense.
  bool is_paired = false;

  static int64_t scratch_values();
  /// One of `count` parts that cover the result.
  Product part(int64_t index, int64_t count) const;
  void compute(float* scratch) const;
};

}  // namespace calotype::kernels
