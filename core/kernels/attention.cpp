#include "core/kernels/matrix.h"

namespace calotype::kernels {
namespace {

float score_scale(const HeadShape& shape) {
  return 1 / __builtin_sqrtf(static_cast<float>(shape.width));
}

/// softmax(q k^T / sqrt(width) + bias), in which the padding of the keys gets nothing.
Matrix attention_weights(const HeadShape& shape, const Matrix& q, const Matrix& k, const float* bias,
                         Scratch& scratch) {
  const Matrix weights = scratch.product(q, scratch.transposed(k));
  const float scale = score_scale(shape);
  const Lanes lowest = all(-__builtin_inff());
  for (int64_t row = 0; row < weights.rows; ++row) {
    float* scores = weights.row(row);
    Lanes most = lowest;
    for (int64_t at = 0; at < weights.columns; at += kLanes) {
      const Lanes biased = load(scores + at) * scale + (bias != nullptr ? load(bias + at) : Lanes{});
      const Lanes score =
          Lanes{0, 1, 2, 3, 4, 5, 6, 7} < static_cast<float>(shape.keys - at) ? biased : lowest;
      store(scores + at, score);
      most = larger(most, score);
    }
    most = folded(most, [](Lanes a, Lanes b) { return larger(a, b); });
    Lanes total{};
    for (int64_t at = 0; at < weights.columns; at += kLanes) {
      const Lanes weight = exponential(load(scores + at) - most);
      store(scores + at, weight);
      total += weight;
    }
    const float share = 1 / sum(total);
    for (int64_t at = 0; at < weights.columns; at += kLanes) store(scores + at, load(scores + at) * share);
  }
  return weights;
}

float dot(const float* a, const float* b, int64_t count) {
  Lanes total{};
  for (int64_t at = 0; at < count; at += kLanes) total += load(a + at) * load(b + at);
  return sum(total);
}

/// `values` where `signs` is positive, and else 0.
Matrix rectified(const Matrix& values, const Matrix& signs) {
  for (int64_t at = 0; at < values.rows * values.columns; at += kLanes)
    store(values.values + at, load(signs.values + at) <= 0 ? Lanes{} : load(values.values + at));
  return values;
}

/// The values get a column of ones, so that the products which give the numerators give the divisors too.
struct LinearTerms {
  LinearTerms(const HeadShape& shape, const HeadRows& head, Scratch& scratch)
      : q(scratch.gather(head.query, shape.queries, shape.width)),
        k(scratch.gather(head.key, shape.keys, shape.width)),
        v(scratch.gather(head.value, shape.keys, shape.width, 1)) {
    for (int64_t row = 0; row < shape.keys; ++row) v.row(row)[shape.width] = 1;
    memory = scratch.transposed_product(rectified(k, k), v);
    recalled = scratch.product(rectified(q, q), memory);
  }

  Matrix q;
  Matrix k;
  Matrix v;
  Matrix memory;    ///< k^T v
  Matrix recalled;  ///< q memory
};

}  // namespace

int64_t ShortAttention::scratch_values() const {
  return (3 * whole_lanes(queries) + 6 * whole_lanes(keys)) * width +
         2 * whole_lanes(queries) * whole_lanes(keys);
}

[[gnu::flatten]] void ShortAttention::forward(const HeadRows& head, const float* bias, Rows y,
                                              float* scratch) const {
  Scratch space(scratch);
  const Matrix q = space.gather(head.query, queries, width);
  const Matrix k = space.gather(head.key, keys, width);
  const Matrix v = space.gather(head.value, keys, width);
  scatter(space.product(attention_weights(*this, q, k, bias, space), v), queries, width, y);
}

// The weights p are worked out again rather than kept. With dp = dy v^T, the scores' gradient is p (dp - p .
// dp).
[[gnu::flatten]] void ShortAttention::backward(const HeadRows& head, const float* bias, Rows dy,
                                               const HeadRows& gradients, float* scratch) const {
  Scratch space(scratch);
  const Matrix q = space.gather(head.query, queries, width);
  const Matrix k = space.gather(head.key, keys, width);
  const Matrix above = space.gather(dy, queries, width);
  const Matrix p = attention_weights(*this, q, k, bias, space);
  const Matrix ds = space.product(above, space.transposed(space.gather(head.value, keys, width)));
  const float scale = score_scale(*this);
  for (int64_t row = 0; row < ds.rows; ++row) {
    const float mean = dot(p.row(row), ds.row(row), ds.columns);
    for (int64_t at = 0; at < ds.columns; at += kLanes)
      store(ds.row(row) + at, load(p.row(row) + at) * (load(ds.row(row) + at) - mean) * scale);
  }
  scatter(space.product(ds, k), queries, width, gradients.query);
  scatter(space.transposed_product(ds, q), keys, width, gradients.key);
  scatter(space.transposed_product(p, above), keys, width, gradients.value);
}

int64_t LinearAttention::scratch_values() const {
  return 4 * (whole_lanes(queries) + whole_lanes(keys) + width) * (width + kLanes);
}

[[gnu::flatten]] void LinearAttention::forward(const HeadRows& head, Rows y, float* scratch) const {
  Scratch space(scratch);
  const LinearTerms terms(*this, head, space);
  for (int64_t row = 0; row < queries; ++row) {
    const float* recalled = terms.recalled.row(row);
    const float share = 1 / (recalled[width] + epsilon);
    const Row out = y[row];
    for (int64_t at = 0; at < width; at += kLanes) store(out, at, load(recalled + at) * share);
  }
}

[[gnu::flatten]] void LinearAttention::backward(const HeadRows& head, Rows dy, const HeadRows& gradients,
                                                float* scratch) const {
  Scratch space(scratch);
  const LinearTerms terms(*this, head, space);
  const Matrix drecalled = space.gather(dy, queries, width, 1);
  for (int64_t row = 0; row < queries; ++row) {
    const float* recalled = terms.recalled.row(row);
    float* gradient = drecalled.row(row);
    const float share = 1 / (recalled[width] + epsilon);
    for (int64_t at = 0; at < width; at += kLanes) store(gradient + at, load(gradient + at) * share);
    gradient[width] = -dot(gradient, recalled, width) * share;
  }
  const Matrix dmemory = space.transposed_product(terms.q, drecalled);
  scatter(rectified(space.product(drecalled, space.transposed(terms.memory)), terms.q), queries, width,
          gradients.query);
  scatter(rectified(space.product(terms.v, space.transposed(dmemory)), terms.k), keys, width, gradients.key);
  scatter(space.product(terms.k, dmemory), keys, width, gradients.value);
}

}  // namespace calotype::kernels
