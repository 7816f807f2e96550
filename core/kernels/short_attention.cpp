#include "core/kernels/short_attention.h"

#include "core/kernels/matrix.h"

// Scores have a row for each key and a lane for each query, so a softmax needs no sum across lanes.
namespace calotype::kernels {
namespace {

constexpr int64_t kRows = 4;

Matrix as_matrix(const ShortAttention& shape, Rows tokens) {
  return {floats(tokens.first), shape.length, shape.width, tokens.outer_stride};
}

/// c = a b, with no factor copied and no edge.
void small_product(Strided a, Matrix b, Matrix c) {
  for (int64_t row = 0; row < c.rows; row += kRows) {
    for (int64_t column = 0; column < c.columns; column += kTileColumns) {
      std::array<std::array<Lanes, 2>, kRows> sums{};
#pragma GCC unroll 4
      for (int64_t k = 0; k < b.rows; ++k) {
        for (int64_t i = 0; i < kRows; ++i) {
          const float factor = *a.from(row + i, k).values;
          sums[i][0] += factor * load(b.row(k) + column);
          sums[i][1] += factor * load(b.row(k) + column + kLanes);
        }
      }
      for (int64_t i = 0; i < kRows; ++i) {
        store(c.row(row + i) + column, sums[i][0]);
        store(c.row(row + i) + column + kLanes, sums[i][1]);
      }
    }
  }
}

/// a b^T, at the start of the scratch.
Matrix token_products(const ShortAttention& shape, Rows a, Rows b, float* scratch) {
  const Matrix result = {scratch, shape.length, shape.length, shape.length};
  const Matrix transposed = {result.row(result.rows), shape.width, shape.length, shape.length};
  const Matrix right = as_matrix(shape, b);
  for (int64_t row = 0; row < right.rows; row += kLanes) {
    for (int64_t column = 0; column < right.columns; column += kLanes)
      transpose_square(right.row(row) + column, right.stride, transposed.row(column) + row,
                       transposed.stride);
  }
  small_product(as_matrix(shape, a).factor(), transposed, result);
  return result;
}

/// p^T, at the start of the scratch.
Matrix transposed_weights(const ShortAttention& shape, const HeadRows& head, float* scratch) {
  const int64_t length = shape.length;
  const Matrix p = token_products(shape, head.key, head.query, scratch);
  const float scale = score_scale(shape.width);
  for (int64_t query = 0; query < length; query += kLanes) {
    Lanes most = load(p.row(0) + query);
    for (int64_t key = 1; key < length; ++key) most = larger(most, load(p.row(key) + query));
    Lanes total{};
    for (int64_t key = 0; key < length; ++key) {
      const Lanes weight = exponential((load(p.row(key) + query) - most) * scale);
      store(p.row(key) + query, weight);
      total += weight;
    }
    const Lanes share = 1 / total;
    for (int64_t key = 0; key < length; ++key) store(p.row(key) + query, load(p.row(key) + query) * share);
  }
  return p;
}

}  // namespace

[[gnu::flatten]] void ShortAttention::forward(const HeadRows& head, Rows y, float* scratch) const {
  const Matrix p = transposed_weights(*this, head, scratch);
  small_product(p.transposed(), as_matrix(*this, head.value), as_matrix(*this, y));
}

// With dp = dy v^T, the scores' gradient is p (dp - p . dp).
[[gnu::flatten]] void ShortAttention::backward(const HeadRows& head, Rows dy, const HeadRows& gradients,
                                               float* scratch) const {
  const Matrix p = transposed_weights(*this, head, scratch);
  const Matrix ds = token_products(*this, head.value, dy, p.row(length));
  const float scale = score_scale(width);
  for (int64_t query = 0; query < length; query += kLanes) {
    Lanes mean{};
    for (int64_t key = 0; key < length; ++key) mean += load(p.row(key) + query) * load(ds.row(key) + query);
    for (int64_t key = 0; key < length; ++key)
      store(ds.row(key) + query, load(p.row(key) + query) * (load(ds.row(key) + query) - mean) * scale);
  }
  small_product(p.factor(), as_matrix(*this, dy), as_matrix(*this, gradients.value));
  small_product(ds.factor(), as_matrix(*this, head.query), as_matrix(*this, gradients.key));
  small_product(ds.transposed(), as_matrix(*this, head.key), as_matrix(*this, gradients.query));
}

}  // namespace calotype::kernels
