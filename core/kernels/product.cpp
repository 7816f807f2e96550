#include "core/kernels/product.h"

#include "core/kernels/lanes.h"
#include "core/kernels/tiles.h"

namespace calotype::kernels {
namespace {

/// Copied while the next are fetched, since the runs are too short for the CPU to foresee.
constexpr int64_t kRowsAtOnce = 4;

/// The heads also keep panels off one cache set.
int64_t dense_stride(int64_t depth) {
  return kPanelHead + extent(0, depth, kBlockDepth) * kTileColumns;
}

[[gnu::flatten]] void copy_block(Strided source, const Panels& block, float* values) {
  const int64_t depth = block.depth;
  const int64_t columns = block.columns;
  const int64_t panel_stride = block.panel_stride;
  const auto place = [&](int64_t k, int64_t column) {
    return values + column / kTileColumns * panel_stride + k * kTileColumns + column % kTileColumns;
  };
  int64_t done_rows = 0;
  int64_t done_columns = 0;
  if (source.column_stride == 1) {
    done_rows = depth;
    done_columns = columns / kTileColumns * kTileColumns;
    for (int64_t top = 0; top < depth; top += kRowsAtOnce) {
      const int64_t count = extent(top, depth, kRowsAtOnce);
      for (int64_t column = 0; column < done_columns; column += kTileColumns) {
        for (int64_t k = top; k < top + count; ++k) {
          const float* in = source.from(k, column).values;
          __builtin_prefetch(in + kRowsAtOnce * source.row_stride, 0, 2);
          store(place(k, column), load(in));
          store(place(k, column) + kLanes, load(in + kLanes));
        }
      }
    }
  } else if (source.row_stride == 1) {
    done_rows = depth / kLanes * kLanes;
    done_columns = columns / kLanes * kLanes;
    for (int64_t column = 0; column < done_columns; column += kLanes) {
      for (int64_t k = 0; k < done_rows; k += kLanes) {
        // Two squares share their cache lines, so each fetches half of those that the next columns need.
        for (int64_t i = 0; i < kLanes / 2; ++i)
          __builtin_prefetch(source.from(k, column + kLanes + k % kTileColumns / 2 + i).values);
        transpose_square(source.from(k, column).values, source.column_stride, place(k, column), kTileColumns);
      }
    }
  }
  for (int64_t column = done_rows < depth ? 0 : done_columns; column < whole_lanes(columns); ++column) {
    for (int64_t k = column < done_columns ? done_rows : 0; k < depth; ++k)
      *place(k, column) = column < columns ? *source.from(k, column).values : 0;
  }
}

}  // namespace

Panels Panels::as_it_lies(Strided matrix, int64_t depth, int64_t columns) {
  return {matrix.values, depth, columns, matrix.row_stride, kTileColumns, kBlockDepth * matrix.row_stride};
}

int64_t Panels::packed_values(int64_t depth, int64_t columns) {
  return pieces(depth, kBlockDepth) * pieces(columns, kTileColumns) * dense_stride(depth) + kPanelHead;
}

Panels Panels::laid_out(int64_t depth, int64_t columns, bool is_paired, float* space) {
  const int64_t stride = dense_stride(depth);
  return {space + kPanelHead, depth, columns, kTileColumns, stride, pieces(columns, kTileColumns) * stride,
          is_paired};
}

void Panels::fill(Strided source) const {
  // In the order in which the source lies in memory.
  const int64_t step = source.column_stride == 1 ? columns : kTileColumns;
  for (int64_t column = 0; column < columns; column += step) {
    for (int64_t k = 0; k < depth; k += kBlockDepth) {
      const Panels block = part(k, kBlockDepth, column, step);
      auto* space = const_cast<float*>(block.values);  // as it was given to laid_out()
      copy_block(source.from(k, column), block, space);
      if (is_paired) balance_panels(block, space);
    }
  }
}

void multiply(Strided left, int64_t rows, const Panels& right, Target target, float* left_space,
              Ahead ahead) {
  for (int64_t k = 0; k < right.depth; k += kBlockDepth, target = target.added_to()) {
    const Panels block = right.part(k, kBlockDepth, 0, right.columns);
    for (int64_t row = 0; row < rows; row += kBlockRows) {
      const int64_t count = extent(row, rows, kBlockRows);
      if (right.is_paired) {
        multiply_in_pairs(left.from(row, k), count, block, target.from(row, 0), left_space,
                          ahead.part(row, row + count, rows));
      } else {
        multiply_plainly(left.from(row, k), count, block, target.from(row, 0), left_space);
      }
    }
  }
}

}  // namespace calotype::kernels
