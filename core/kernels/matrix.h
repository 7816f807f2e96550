#pragma once

#include "core/kernels/lanes.h"
#include "core/kernels/product.h"

// The matrices that one task works on, in its scratch memory.
namespace calotype::kernels {

/// fp32 and row-major, with room for whole lanes in each row.
struct Matrix {
  float* values = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;

  float* row(int64_t index) const { return values + index * stride; }
  Strided factor() const { return {values, stride, 1}; }
  Strided transposed() const { return factor().transposed(); }
  Target target() const { return {values, stride}; }
};

/// Of softmax attention, for heads of that width.
inline float score_scale(int64_t width) {
  return 1 / __builtin_sqrtf(static_cast<float>(width));
}

/// Hands out matrices. A copy hands out the same memory again.
class Scratch {
 public:
  /// If its products are paired, their left factors take kLeftSpace of the values.
  Scratch(float* values, int64_t count, bool is_paired = false)
      : next_(values), end_(values + count), left_space_(is_paired ? claim(kLeftSpace) : nullptr) {}

  /// At least what a matrix takes, in any form.
  static int64_t room_for(int64_t rows, int64_t columns) {
    const int64_t upright = Panels::packed_values(rows + 2 * kTileColumns, columns + 2 * kTileColumns);
    const int64_t transposed = Panels::packed_values(columns + 2 * kTileColumns, rows + 2 * kTileColumns);
    return upright < transposed ? transposed : upright;
  }

  /// Rows that are a large power of two apart would share a cache set.
  static int64_t stride_for(int64_t columns) {
    return whole_lanes(columns) + (whole_lanes(columns) % 128 == 0 ? kTileColumns : 0);
  }

  Matrix take(int64_t rows, int64_t columns) {
    return {claim(rows * stride_for(columns)), rows, columns, stride_for(columns)};
  }

  /// A copy of `count` rows from `first` on, with `spare` more lanes of zeros in each.
  Matrix gather(Rows source, int64_t first, int64_t count, int64_t width, int64_t spare = 0) {
    const Matrix matrix = take(count, width + spare * kLanes);
    for (int64_t row = 0; row < count; ++row) {
      const Row in = source[first + row];
      for (int64_t at = 0; at < matrix.columns; at += kLanes)
        store(matrix.row(row) + at, at < width ? load(in, at) : Lanes{});
    }
    return matrix;
  }

  /// The same for reading only. A few rows of fp32 serve as they lie.
  Matrix read(Rows source, int64_t first, int64_t count, int64_t width) {
    if (source.first.is_bf16 || source.inner != 1 || count > 2 * kTileColumns)
      return gather(source, first, count, width);
    return {floats(source[first]), count, width, source.outer_stride};
  }

  /// As a right factor, for a matrix of whole lanes. A narrow one serves as it lies.
  Panels panels(const Matrix& matrix) {
    if (matrix.columns <= 3 * kTileColumns && left_space_ == nullptr)
      return Panels::as_it_lies(matrix.factor(), matrix.rows, matrix.columns);
    return packed(matrix.factor(), matrix.rows, matrix.columns);
  }

  /// Its transpose as a right factor.
  Panels transposed_panels(const Matrix& matrix) {
    return packed(matrix.transposed(), matrix.columns, matrix.rows);
  }

  /// a b, padded with zeros to whole lanes.
  Matrix product(const Matrix& a, const Panels& b) {
    return product(a.factor(), b, take(a.rows, whole_lanes(b.columns)));
  }
  /// The same, in c.
  Matrix product(Strided a, const Panels& b, const Matrix& c) {
    for (int64_t row = 0; row < c.rows && b.columns < c.columns; ++row)
      store(c.row(row) + c.columns - kLanes, Lanes{});
    multiply(a, c.rows, b, c.target(), left_space_);
    return c;
  }
  /// a^T b
  Matrix transposed_product(const Matrix& a, const Panels& b) {
    return product(a.transposed(), b, take(a.columns, whole_lanes(b.columns)));
  }

  /// target = start + a^T b, of that many rows.
  void transposed_product(const Matrix& a, int64_t rows, const Panels& b, const Target& target) {
    multiply(a.transposed(), rows, b, target, left_space_);
  }

 private:
  float* claim(int64_t count) {
    if (count > end_ - next_) __builtin_trap();
    next_ += count;
    return next_ - count;
  }

  Panels packed(Strided source, int64_t depth, int64_t columns) {
    const Panels copy = Panels::laid_out(depth, columns, left_space_ != nullptr,
                                         claim(Panels::packed_values(depth, columns)));
    copy.fill(source);
    return copy;
  }

  float* next_;
  float* end_;
  float* left_space_;
};

/// To the target's rows from `first` on.
inline void scatter(const Matrix& matrix, int64_t first, int64_t width, Rows target) {
  for (int64_t row = 0; row < matrix.rows; ++row) {
    const Row out = target[first + row];
    for (int64_t at = 0; at < width; at += kLanes) store(out, at, load(matrix.row(row) + at));
  }
}

}  // namespace calotype::kernels
