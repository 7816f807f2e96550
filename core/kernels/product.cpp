#include "core/kernels/product.h"

#include "core/kernels/lanes.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kBlockDepth = 384;
constexpr int64_t kBlockColumns = 192;
constexpr int64_t kPackedRows = 768;
constexpr int64_t kPackedAtOnce = 8;  // columns, which are read side by side
constexpr int64_t kStripGap = 3;      // keeps strips off one cache set

int64_t pieces(int64_t count, int64_t each) {
  return (count + each - 1) / each;
}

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

/// A left factor as the tiles read it: kTileRows at a time.
struct Strips {
  Strided first;
  int64_t strip_stride = 0;

  static Strips of(Strided matrix) { return {matrix, kTileRows * matrix.row_stride}; }

  /// A copy in `space` of a matrix whose columns are dense, where each strip is.
  static Strips packed(Strided matrix, int64_t rows, int64_t depth, float* space) {
    const int64_t stride = (depth + kStripGap) * kTileRows;
    for (int64_t top = 0; top < depth; top += kPackedAtOnce) {
      for (int64_t row = 0; row < rows; row += kTileRows) {
        float* strip = space + row / kTileRows * stride;
        const auto copy = [&](int64_t count) {
          for (int64_t k = top; k < top + extent(top, depth, kPackedAtOnce); ++k)
            std::memcpy(strip + k * kTileRows, matrix.from(row, k).values, count * sizeof(float));
        };
        rows - row >= kTileRows ? copy(kTileRows) : copy(rows - row);
      }
    }
    return {{space, 1, kTileRows}, stride};
  }
};

/// With the left factor's columns from `k` on.
void fill_block(Strips left, int64_t k, int64_t rows, const Panels& right, const Target& target) {
  for (int64_t row = 0; row < rows; row += kTileRows, left.first.values += left.strip_stride)
    fill_strip<kTileRows>(left.first.from(0, k), rows - row, right, target.from(row, 0));
}

/// `left` stands for the product's.
void fill_blocks(const Product& product, const Strips& left, float* space) {
  for (int64_t column = 0; column < product.columns; column += kBlockColumns) {
    const int64_t width = extent(column, product.columns, kBlockColumns);
    Target block = product.target.from(0, column);
    for (int64_t k = 0; k < product.depth; k += kBlockDepth, block = block.added_to()) {
      const int64_t deep = extent(k, product.depth, kBlockDepth);
      const Strided source = product.right.from(k, column);
      // One strip does not repay a copy.
      const Panels panels = product.rows <= kTileRows && source.column_stride == 1 && width % kLanes == 0
                                ? Panels{source.values, deep, width, source.row_stride, kTileColumns}
                                : Panels::packed(source, deep, width, space);
      fill_block(left, k, product.rows, panels, block);
    }
  }
}

}  // namespace

int64_t Panels::packed_values(int64_t depth, int64_t columns) {
  return pieces(columns, kTileColumns) * kTileColumns * (depth + 1);
}

[[gnu::flatten]] Panels Panels::packed(Strided source, int64_t depth, int64_t columns, float* space) {
  const int64_t panel_stride = (depth + 1) * kTileColumns;  // the spare row keeps panels off one cache set
  const auto place = [&](int64_t k, int64_t column) {
    return space + column / kTileColumns * panel_stride + k * kTileColumns + column % kTileColumns;
  };
  int64_t done_rows = 0;
  int64_t done_columns = 0;
  if (source.column_stride == 1) {
    done_rows = depth;
    done_columns = columns / kTileColumns * kTileColumns;
    for (int64_t k = 0; k < depth; ++k) {
      const float* row = source.from(k, 0).values;
      float* out = place(k, 0);
      for (int64_t column = 0; column < done_columns; column += kTileColumns, out += panel_stride) {
        store(out, load(row + column));
        store(out + kLanes, load(row + column + kLanes));
      }
    }
  } else if (source.row_stride == 1) {
    done_rows = depth / kLanes * kLanes;
    done_columns = columns / kLanes * kLanes;
    for (int64_t column = 0; column < done_columns; column += kLanes) {
      for (int64_t k = 0; k < done_rows; k += kLanes)
        transpose_square(source.from(k, column).values, source.column_stride, place(k, column), kTileColumns);
    }
  }
  for (int64_t column = done_rows < depth ? 0 : done_columns; column < whole_lanes(columns); ++column) {
    for (int64_t k = column < done_columns ? done_rows : 0; k < depth; ++k)
      *place(k, column) = column < columns ? *source.from(k, column).values : 0;
  }
  return {space, depth, columns, kTileColumns, panel_stride};
}

void multiply(Strided left, int64_t rows, const Panels& right, Target target) {
  for (int64_t k = 0; k < right.depth; k += kBlockDepth, target = target.added_to()) {
    for (int64_t column = 0; column < right.columns; column += kBlockColumns) {
      const Panels block = {right.values + k * right.row_stride + column / kTileColumns * right.panel_stride,
                            extent(k, right.depth, kBlockDepth), extent(column, right.columns, kBlockColumns),
                            right.row_stride, right.panel_stride};
      fill_block(Strips::of(left), k, rows, block, target.from(0, column));
    }
  }
}

int64_t Product::scratch_values() {
  return Panels::packed_values(kBlockDepth, kBlockColumns) + kPackedRows * (kBlockDepth + kStripGap);
}

Product Product::part(int64_t index, int64_t count) const {
  // Each part reads its rows of the left factor and its columns of the right one, so square ones are best.
  int64_t across = 1;
  const auto reading = [&](int64_t parts) { return rows * parts + columns * (count / parts); };
  for (int64_t parts = 2; parts <= count; ++parts) {
    if (count % parts == 0 && reading(parts) < reading(across)) across = parts;
  }
  const auto cut = [](int64_t at, int64_t parts, int64_t length, int64_t unit) {
    return extent(0, length, pieces(length, unit) * at / parts * unit);
  };
  const int64_t top = cut(index / across, count / across, rows, 1);
  const int64_t bottom = cut(index / across + 1, count / across, rows, 1);
  const int64_t first = cut(index % across, across, columns, kTileColumns);
  const int64_t end = cut(index % across + 1, across, columns, kTileColumns);
  return {left.from(top, 0), right.from(0, first), target.from(top, first), bottom - top, depth, end - first};
}

void Product::compute(float* scratch) const {
  if (left.row_stride != 1 || left.column_stride == 1) {
    fill_blocks(*this, Strips::of(left), scratch);
    return;
  }
  float* space = scratch + Panels::packed_values(kBlockDepth, kBlockColumns);
  for (int64_t row = 0; row < rows; row += kPackedRows) {
    Target piece = target.from(row, 0);
    for (int64_t k = 0; k < depth; k += kBlockDepth, piece = piece.added_to()) {
      const Product some = {left.from(row, k),
                            right.from(k, 0),
                            piece,
                            extent(row, rows, kPackedRows),
                            extent(k, depth, kBlockDepth),
                            columns};
      fill_blocks(some, Strips::packed(some.left, some.rows, some.depth, space), scratch);
    }
  }
}

}  // namespace calotype::kernels
