#include "core/kernels/lanes.h"
#include "core/kernels/product.h"

// Scores have a row for each key and a lane for each query, so a softmax needs no sum across lanes.
namespace calotype::kernels {
namespace {

constexpr int64_t kRows = 4;

struct Dense {
  float* values;
  int64_t stride;

  Dense(float* first, int64_t row_stride) : values(first), stride(row_stride) {}
  explicit Dense(Rows rows) : Dense(floats(rows.first), rows.outer_stride) {}

  float* at(int64_t row, int64_t column) const { return values + row * stride + column; }
  Strided factor() const { return {values, stride}; }
};

/// c = a b, with no factor copied and no edge.
void small_product(Strided a, Dense b, Dense c, int64_t rows, int64_t depth, int64_t columns) {
  for (int64_t row = 0; row < rows; row += kRows) {
    for (int64_t column = 0; column < columns; column += kTileColumns) {
      std::array<std::array<Lanes, 2>, kRows> sums{};
#pragma GCC unroll 4
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t i = 0; i < kRows; ++i) {
          const float factor = *a.from(row + i, k).values;
          sums[i][0] += factor * load(b.at(k, column));
          sums[i][1] += factor * load(b.at(k, column + kLanes));
        }
      }
      for (int64_t i = 0; i < kRows; ++i) {
        store(c.at(row + i, column), sums[i][0]);
        store(c.at(row + i, column + kLanes), sums[i][1]);
      }
    }
  }
}

/// result = a b^T, where both have a row for each token.
void token_products(const ShortAttention& shape, Dense a, Dense b, Dense result, float* scratch) {
  const Dense transposed(scratch, shape.length);
  for (int64_t row = 0; row < shape.length; row += kLanes) {
    for (int64_t column = 0; column < shape.width; column += kLanes)
      transpose_square(b.at(row, column), b.stride, transposed.values + column * shape.length + row,
                       shape.length);
  }
  small_product(a.factor(), transposed, result, shape.length, shape.width, shape.length);
}

float score_scale(const ShortAttention& shape) {
  return 1 / __builtin_sqrtf(static_cast<float>(shape.width));
}

/// p^T, at the start of the scratch.
Dense transposed_weights(const ShortAttention& shape, const HeadRows& head, float* scratch) {
  const int64_t length = shape.length;
  const Dense p(scratch, length);
  token_products(shape, Dense(head.key), Dense(head.query), p, p.at(length, 0));
  const float scale = score_scale(shape);
  for (int64_t query = 0; query < length; query += kLanes) {
    Lanes most = load(p.at(0, query));
    for (int64_t key = 1; key < length; ++key) most = larger(most, load(p.at(key, query)));
    Lanes total{};
    for (int64_t key = 0; key < length; ++key) {
      const Lanes weight = exponential((load(p.at(key, query)) - most) * scale);
      store(p.at(key, query), weight);
      total += weight;
    }
    const Lanes share = 1 / total;
    for (int64_t key = 0; key < length; ++key) store(p.at(key, query), load(p.at(key, query)) * share);
  }
  return p;
}

}  // namespace

[[gnu::flatten]] void ShortAttention::forward(const HeadRows& head, Rows y, float* scratch) const {
  const Dense p = transposed_weights(*this, head, scratch);
  small_product(p.factor().transposed(), Dense(head.value), Dense(y), length, length, width);
}

// With dp = dy v^T, the scores' gradient is p (dp - p . dp).
[[gnu::flatten]] void ShortAttention::backward(const HeadRows& head, Rows dy, const HeadRows& gradients,
                                               float* scratch) const {
  const Dense p = transposed_weights(*this, head, scratch);
  const Dense ds(p.at(length, 0), length);
  token_products(*this, Dense(head.value), Dense(dy), ds, ds.at(length, 0));
  const float scale = score_scale(*this);
  for (int64_t query = 0; query < length; query += kLanes) {
    Lanes mean{};
    for (int64_t key = 0; key < length; ++key) mean += load(p.at(key, query)) * load(ds.at(key, query));
    for (int64_t key = 0; key < length; ++key)
      store(ds.at(key, query), load(p.at(key, query)) * (load(ds.at(key, query)) - mean) * scale);
  }
  small_product(p.factor(), Dense(dy), Dense(gradients.value), length, length, width);
  small_product(ds.factor(), Dense(head.query), Dense(gradients.key), length, length, width);
  small_product(ds.factor().transposed(), Dense(head.key), Dense(gradients.query), length, length, width);
}

}  // namespace calotype::kernels
