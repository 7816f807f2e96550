#include "core/kernels/product.h"

#include "core/kernels/lanes.h"
#include "core/kernels/tiles.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kBlockValues = 36864;  // of the right factor
constexpr int64_t kFewestForPairs = 48;

int64_t pieces(int64_t count, int64_t each) {
  return (count + each - 1) / each;
}

int64_t block_columns(int64_t depth) {
  return kBlockValues / (depth < kFewestForPairs ? kFewestForPairs : extent(0, depth, kBlockDepth)) /
         kTileColumns * kTileColumns;
}

[[gnu::flatten]] Panels copied(Strided source, int64_t depth, int64_t columns, float* space) {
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

/// `block_of(k, depth, column, columns)` gives a block of the right factor.
template <class Strips, class BlockOf>
void fill_blocks(const Product& product, float* space, BlockOf block_of) {
  const int64_t width = block_columns(product.depth);
  for (int64_t row = 0; row < product.rows; row += kBlockRows) {
    Target target = product.target.from(row, 0);
    for (int64_t k = 0; k < product.depth; k += kBlockDepth, target = target.added_to()) {
      const int64_t depth = extent(k, product.depth, kBlockDepth);
      Strips strips(product.left.from(row, k), extent(row, product.rows, kBlockRows), depth, space);
      for (int64_t column = 0; column < product.columns; column += width) {
        strips.multiply(block_of(k, depth, column, extent(column, product.columns, width)),
                        target.from(0, column), column + width >= product.columns);
      }
    }
  }
}

template <class BlockOf>
void fill_blocks(const Product& product, float* space, BlockOf block_of) {
  product.is_paired ? fill_blocks<PairedStrips>(product, space, block_of)
                    : fill_blocks<PlainStrips>(product, space, block_of);
}

}  // namespace

bool repays_pairs(int64_t rows, int64_t depth, int64_t columns) {
  return rows >= kFewestForPairs && depth >= kFewestForPairs && columns >= kFewestForPairs;
}

int64_t Panels::packed_values(int64_t depth, int64_t columns) {
  return pieces(columns, kTileColumns) * kTileColumns * (depth + 1 + pieces(depth, kBlockDepth));
}

Panels Panels::packed(Strided source, int64_t depth, int64_t columns, bool is_paired, float* space) {
  Panels panels = copied(source, depth, columns, space);
  if (!is_paired) return panels;
  const int64_t width = pieces(columns, kTileColumns) * kTileColumns;
  float* balances = space + width / kTileColumns * panels.panel_stride;
  panels.balances = balances;
  for (int64_t k = 0; k < depth; k += kBlockDepth, balances += width) {
    Panels block = panels;
    block.depth = extent(k, depth, kBlockDepth);
    PairedStrips::balance(block, space + k * kTileColumns, balances);
  }
  return panels;
}

int64_t strip_space(int64_t rows, int64_t depth) {
  return whole_lanes(PairedStrips::packed_values(extent(0, rows, kBlockRows), extent(0, depth, kBlockDepth)) +
                     PlainStrips::packed_values(0, kBlockDepth));
}

void multiply(Strided left, int64_t rows, const Panels& right, Target target, float* space) {
  const bool is_paired = right.balances != nullptr;
  const int64_t width = pieces(right.columns, kTileColumns) * kTileColumns;
  fill_blocks({left, {}, target, rows, right.depth, right.columns, is_paired}, is_paired ? space : nullptr,
              [&](int64_t k, int64_t depth, int64_t column, int64_t columns) {
                Panels block = right.from(k, column);
                block.depth = depth;
                block.columns = columns;
                if (is_paired) block.balances += k / kBlockDepth * width;
                return block;
              });
}

int64_t Product::scratch_values() {
  return 2 * kBlockValues + strip_space(kBlockRows, kBlockDepth);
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
  return {left.from(top, 0), right.from(0, first), target.from(top, first), bottom - top, depth, end - first,
          is_paired};
}

void Product::compute(float* scratch) const {
  fill_blocks(*this, scratch + 2 * kBlockValues, [&](int64_t k, int64_t deep, int64_t column, int64_t width) {
    const Strided source = right.from(k, column);
    // One strip does not repay a copy.
    if (!is_paired && rows <= kTileRows && source.column_stride == 1 && width % kLanes == 0)
      return Panels{source.values, deep, width, source.row_stride, kTileColumns};
    return Panels::packed(source, deep, width, is_paired, scratch);
  });
}

}  // namespace calotype::kernels
