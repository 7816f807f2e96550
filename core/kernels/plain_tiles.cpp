#include "core/kernels/lanes.h"
#include "core/kernels/tiles.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kPackedAtOnce = 8;  // columns, which are read side by side
constexpr int64_t kStripGap = 3;      // keeps strips off one cache set

/// A tile for each of the first `count` panels. Twelve sums keep two multipliers busy.
template <int64_t kRows, int64_t kVectors>
[[gnu::noinline, gnu::flatten]] void fill_tiles(Strided left, Panels right, int64_t count, Target target) {
  for (; count > 0; --count, right.values += right.panel_stride, target = target.from(0, kTileColumns)) {
    std::array<std::array<Lanes, kVectors>, kRows> sums{};
    for (int64_t i = 0; i < kRows; ++i) __builtin_prefetch(target.from(i, kVectors * kLanes - 1).values, 1);
    const float* row = right.values;
    const float* column = left.values;
#pragma GCC unroll 4
    for (int64_t k = 0; k < right.depth; ++k, row += right.row_stride, column += left.column_stride) {
#pragma GCC unroll 6
      for (int64_t i = 0; i < kRows; ++i) {
        const float factor = column[i * left.row_stride];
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
  fill_tiles<kRows, 2>(left, right, whole, target);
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

}  // namespace

int64_t PlainStrips::packed_values(int64_t rows, int64_t depth) {
  return (rows + kTileRows) * (depth + kStripGap);
}

PlainStrips::PlainStrips(Strided source, int64_t rows)
    : first_(source), rows_(rows), strip_stride_(kTileRows * source.row_stride) {}

PlainStrips::PlainStrips(Strided source, int64_t rows, int64_t depth, float* space)
    : PlainStrips(source, rows) {
  // Only a transposed matrix repays the copy.
  if (space == nullptr || source.row_stride != 1 || source.column_stride == 1) return;
  first_ = {space, 1, kTileRows};
  strip_stride_ = (depth + kStripGap) * kTileRows;
  for (int64_t top = 0; top < depth; top += kPackedAtOnce) {
    for (int64_t row = 0; row < rows; row += kTileRows) {
      float* strip = space + row / kTileRows * strip_stride_;
      const auto copy = [&](int64_t count) {
        for (int64_t k = top; k < top + extent(top, depth, kPackedAtOnce); ++k)
          std::memcpy(strip + k * kTileRows, source.from(row, k).values, count * sizeof(float));
      };
      rows - row >= kTileRows ? copy(kTileRows) : copy(rows - row);
    }
  }
}

void PlainStrips::multiply(const Panels& right, const Target& target, bool /*is_last*/) const {
  Strided strip = first_;
  for (int64_t row = 0; row < rows_; row += kTileRows, strip.values += strip_stride_)
    fill_strip<kTileRows>(strip, rows_ - row, right, target.from(row, 0));
}

}  // namespace calotype::kernels
