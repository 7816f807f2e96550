#include "core/kernels/lanes.h"
#include "core/kernels/tiles.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kBlockColumns = 256;
constexpr int64_t kPackedAtOnce = 8;  // columns, which are read side by side
constexpr int64_t kStripGap = 3;      // keeps strips off one cache set
/// Up to this many columns, a product does not repay a copy of a transposed left factor.
constexpr int64_t kNarrow = 2 * kTileColumns;
constexpr int64_t kRowsAhead = 32;  // of such a factor

/// A tile for each of the first `count` panels. Twelve sums keep two multipliers busy. `kFetchesLeft` is for
/// dense columns that lie far apart.
template <int64_t kRows, int64_t kVectors, bool kFetchesLeft = false>
[[gnu::noinline, gnu::flatten]] void fill_tiles(Strided left, Panels right, int64_t count, Target target) {
  for (; count > 0; --count, right.values += right.panel_stride, target = target.from(0, kTileColumns)) {
    std::array<std::array<Lanes, kVectors>, kRows> sums{};
    for (int64_t i = 0; i < kRows; ++i) __builtin_prefetch(target.from(i, kVectors * kLanes - 1).values, 1);
    const float* row = right.values;
    const float* column = left.values;
#pragma GCC unroll 4
    for (int64_t k = 0; k < right.depth; ++k, row += right.row_stride, column += left.column_stride) {
      if (kFetchesLeft) __builtin_prefetch(column + kRowsAhead, 0, 2);
#pragma GCC unroll 6
      for (int64_t i = 0; i < kRows; ++i) {
        const float factor = column[kFetchesLeft ? i : i * left.row_stride];
        for (int64_t j = 0; j < kVectors; ++j) sums[i][j] += factor * load(row + j * kLanes);
      }
    }
#pragma GCC unroll 6
    for (int64_t i = 0; i < kRows; ++i) {
      for (int64_t j = 0; j < kVectors; ++j) {
        const Target place = target.from(i, j * kLanes);
        store(place.values, target.start != nullptr ? sums[i][j] + load(place.start) : sums[i][j]);
      }
    }
  }
}

template <int64_t kRows>
[[gnu::flatten]] void fill_strip(Strided left, int64_t rows, Panels right, const Target& target) {
  if constexpr (kRows > 1) {
    if (rows < kRows) {
      fill_strip<kRows - 1>(left, rows, right, target);
      return;
    }
  }
  const int64_t whole = right.columns / kTileColumns;
  const int64_t rest = right.columns % kTileColumns;
  const bool fetches = right.columns <= kNarrow && left.row_stride == 1 && left.column_stride > kBlockRows;
  (fetches ? fill_tiles<kRows, 2, true> : fill_tiles<kRows, 2>)(left, right, whole, target);
  if (rest == 0) return;
  right.values += whole * right.panel_stride;
  const Target end = target.from(0, whole * kTileColumns);
  if (rest == kLanes) {
    fill_tiles<kRows, 1>(left, right, 1, end);
    return;
  }
  // Part of a lane goes by way of a whole tile.
  std::array<float, kRows * kTileColumns> tile{};
  const auto fill = rest < kLanes ? fill_tiles<kRows, 1> : fill_tiles<kRows, 2>;
  fill(left, right, 1, {tile.data(), kTileColumns});
  for (int64_t i = 0; i < kRows; ++i) {
    const Target line = end.from(i, 0);
    for (int64_t j = 0; j < rest; ++j)
      line.values[j] = tile[i * kTileColumns + j] + (line.start != nullptr ? line.start[j] : 0);
  }
}

/// Of a matrix whose columns are dense, so that each strip of kTileRows is.
void pack_strips(Strided source, int64_t rows, int64_t depth, int64_t strip_stride, float* space) {
  for (int64_t top = 0; top < depth; top += kPackedAtOnce) {
    for (int64_t row = 0; row < rows; row += kTileRows) {
      float* strip = space + row / kTileRows * strip_stride;
      const auto copy = [&](int64_t count) {
        for (int64_t k = top; k < top + extent(top, depth, kPackedAtOnce); ++k)
          std::memcpy(strip + k * kTileRows, source.from(row, k).values, count * sizeof(float));
      };
      rows - row >= kTileRows ? copy(kTileRows) : copy(rows - row);
    }
  }
}

}  // namespace

void multiply_plainly(Strided left, int64_t rows, const Panels& right, const Target& target, float* space) {
  int64_t strip_stride = kTileRows * left.row_stride;
  if (space != nullptr && left.row_stride == 1 && left.column_stride != 1 && right.columns > kNarrow) {
    strip_stride = (right.depth + kStripGap) * kTileRows;
    pack_strips(left, rows, right.depth, strip_stride, space);
    left = {space, 1, kTileRows};
  }
  for (int64_t column = 0; column < right.columns; column += kBlockColumns) {
    const Panels some = right.part(0, right.depth, column, kBlockColumns);
    Strided strip = left;
    for (int64_t row = 0; row < rows; row += kTileRows, strip.values += strip_stride)
      fill_strip<kTileRows>(strip, rows - row, some, target.from(row, column));
  }
}

}  // namespace calotype::kernels
