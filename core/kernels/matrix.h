#pragma once

#include <array>

#include "core/kernels/lanes.h"

// Products too small to repay a call to BLAS.
namespace calotype::kernels {

/// fp32, dense and row-major. Both sides are whole lanes.
struct Matrix {
  float* values = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;

  float* row(int64_t index) const { return values + index * columns; }
};

/// Hands out matrices from a task's scratch memory.
class Scratch {
 public:
  explicit Scratch(float* values) : next_(values) {}

  Matrix take(int64_t rows, int64_t columns) {
    const Matrix matrix = {next_, whole_lanes(rows), whole_lanes(columns)};
    next_ += matrix.rows * matrix.columns;
    return matrix;
  }

  /// A copy of `count` rows, padded with zeros, and with `spare` more columns of them.
  Matrix gather(Rows source, int64_t count, int64_t width, int64_t spare = 0) {
    const Matrix matrix = take(count, width + spare);
    for (int64_t row = 0; row < matrix.rows; ++row) {
      const Row in = source[row < count ? row : 0];
      for (int64_t at = 0; at < matrix.columns; at += kLanes)
        store(matrix.row(row) + at, row < count && at < width ? load(in, at) : Lanes{});
    }
    return matrix;
  }

  Matrix transposed(const Matrix& source) {
    const Matrix matrix = take(source.columns, source.rows);
    for (int64_t row = 0; row < source.rows; row += kLanes) {
      for (int64_t column = 0; column < source.columns; column += kLanes) {
        std::array<Lanes, kLanes> tile{};
        for (int64_t i = 0; i < kLanes; ++i) tile[i] = load(source.row(row + i) + column);
        // Three perfect shuffles of 64 values swap the three bits of the row with those of the column.
        for (int round = 0; round < 3; ++round) tile = shuffled(tile);
        for (int64_t i = 0; i < kLanes; ++i) store(matrix.row(column + i) + row, tile[i]);
      }
    }
    return matrix;
  }

  /// a b
  Matrix product(const Matrix& a, const Matrix& b) { return multiply({a.values, a.columns, 1}, a.rows, b); }
  /// a^T b
  Matrix transposed_product(const Matrix& a, const Matrix& b) {
    return multiply({a.values, 1, a.columns}, a.columns, b);
  }

 private:
  struct Strided {
    const float* values;
    int64_t row_stride;
    int64_t column_stride;
  };

  static std::array<Lanes, kLanes> shuffled(const std::array<Lanes, kLanes>& tile) {
    std::array<Lanes, kLanes> mixed{};
    for (size_t i = 0; i < kLanes / 2; ++i) {
      mixed[2 * i] = __builtin_shufflevector(tile[i], tile[i + 4], 0, 8, 1, 9, 2, 10, 3, 11);
      mixed[2 * i + 1] = __builtin_shufflevector(tile[i], tile[i + 4], 4, 12, 5, 13, 6, 14, 7, 15);
    }
    return mixed;
  }

  /// Eight sums in registers at a time, which keeps two multipliers busy.
  template <int64_t kRows, int64_t kVectors>
  static void fill_columns(Strided a, Matrix b, Matrix c, int64_t column) {
    for (int64_t row = 0; row < c.rows; row += kRows) {
      std::array<std::array<Lanes, kVectors>, kRows> sums{};
      for (int64_t k = 0; k < b.rows; ++k) {
        for (int64_t i = 0; i < kRows; ++i) {
          const float factor = a.values[(row + i) * a.row_stride + k * a.column_stride];
          for (int64_t j = 0; j < kVectors; ++j) sums[i][j] += factor * load(b.row(k) + column + j * kLanes);
        }
      }
      for (int64_t i = 0; i < kRows; ++i) {
        for (int64_t j = 0; j < kVectors; ++j) store(c.row(row + i) + column + j * kLanes, sums[i][j]);
      }
    }
  }

  Matrix multiply(Strided a, int64_t rows, const Matrix& b) {
    const Matrix c = take(rows, b.columns);
    int64_t column = 0;
    for (; column + 2 * kLanes <= c.columns; column += 2 * kLanes) fill_columns<4, 2>(a, b, c, column);
    if (column < c.columns) fill_columns<kLanes, 1>(a, b, c, column);
    return c;
  }

  float* next_;
};

inline void scatter(const Matrix& matrix, int64_t count, int64_t width, Rows target) {
  for (int64_t row = 0; row < count; ++row) {
    const Row out = target[row];
    for (int64_t at = 0; at < width; at += kLanes) store(out, at, load(matrix.row(row) + at));
  }
}

}  // namespace calotype::kernels
