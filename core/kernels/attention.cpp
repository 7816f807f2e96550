#include "core/kernels/matrix.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kQueriesAtOnce = 120;

float score_scale(const HeadShape& shape) {
  return 1 / __builtin_sqrtf(static_cast<float>(shape.width));
}

int64_t room_for_strips(const SoftmaxAttention& shape) {
  if (!shape.may_pair || !repays_pairs(shape.queries, shape.width, shape.keys)) return 0;
  return strip_space(kQueriesAtOnce, shape.keys + shape.width) + strip_space(shape.keys, kQueriesAtOnce);
}

/// softmax(q k^T / sqrt(width) + bias), in which the padding of the keys gets nothing.
Matrix attention_weights(const HeadShape& shape, const Matrix& q, const Panels& transposed_k,
                         const float* bias, Scratch& scratch) {
  const Matrix weights = scratch.product(q, transposed_k);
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
  for (int64_t row = 0; row < values.rows; ++row) {
    for (int64_t at = 0; at < values.columns; at += kLanes)
      store(values.row(row) + at, load(signs.row(row) + at) <= 0 ? Lanes{} : load(values.row(row) + at));
  }
  return values;
}

/// The values get a column of ones, so that the products which give the numerators give the divisors too.
struct LinearTerms {
  LinearTerms(const HeadShape& shape, const HeadRows& head, Scratch& scratch)
      : q(scratch.gather(head.query, 0, shape.queries, shape.width)),
        k(scratch.gather(head.key, 0, shape.keys, shape.width)),
        v(scratch.gather(head.value, 0, shape.keys, shape.width, 1)) {
    for (int64_t row = 0; row < shape.keys; ++row) v.row(row)[shape.width] = 1;
    memory = scratch.transposed_product(rectified(k, k), scratch.panels(v));
    recalled = scratch.product(rectified(q, q), scratch.panels(memory));
  }

  Matrix q;
  Matrix k;
  Matrix v;
  Matrix memory;    ///< k^T v
  Matrix recalled;  ///< q memory
};

}  // namespace

int64_t SoftmaxAttention::scratch_values() const {
  return 7 * Scratch::room_for(keys, width) + 5 * Scratch::room_for(kQueriesAtOnce, width) +
         2 * Scratch::room_for(kQueriesAtOnce, keys) + room_for_strips(*this);
}

[[gnu::flatten]] void SoftmaxAttention::forward(const HeadRows& head, int64_t first, int64_t end,
                                                const float* bias, Rows y, float* scratch) const {
  Scratch kept(scratch, scratch_values(), room_for_strips(*this));
  const Panels transposed_k = kept.transposed_panels(kept.gather(head.key, 0, keys, width));
  const Panels v = kept.panels(kept.gather(head.value, 0, keys, width));
  for (; first < end; first += kQueriesAtOnce) {
    Scratch space = kept;
    const Matrix q = space.gather(head.query, first, extent(first, end, kQueriesAtOnce), width);
    scatter(space.product(attention_weights(*this, q, transposed_k, bias, space), v), first, width, y);
  }
}

// The weights p are worked out again rather than kept. With dp = dy v^T, the scores' gradient is
// p (dp - p . dp).
[[gnu::flatten]] void SoftmaxAttention::backward(const HeadRows& head, const float* bias, Rows dy,
                                                 const HeadRows& gradients, float* scratch) const {
  Scratch kept(scratch, scratch_values(), room_for_strips(*this));
  const Matrix key_rows = kept.gather(head.key, 0, keys, width);
  const Panels k = kept.panels(key_rows);
  const Panels transposed_k = kept.transposed_panels(key_rows);
  const Panels transposed_v = kept.transposed_panels(kept.gather(head.value, 0, keys, width));
  const Matrix dk = kept.take(keys, width);
  const Matrix dv = kept.take(keys, width);
  const float scale = score_scale(*this);
  for (int64_t first = 0; first < queries; first += kQueriesAtOnce) {
    Scratch space = kept;
    const Matrix q = space.gather(head.query, first, extent(first, queries, kQueriesAtOnce), width);
    const Matrix above = space.gather(dy, first, q.rows, width);
    const Matrix p = attention_weights(*this, q, transposed_k, bias, space);
    const Matrix ds = space.product(above, transposed_v);
    for (int64_t row = 0; row < ds.rows; ++row) {
      const float mean = dot(p.row(row), ds.row(row), ds.columns);
      for (int64_t at = 0; at < ds.columns; at += kLanes)
        store(ds.row(row) + at, load(p.row(row) + at) * (load(ds.row(row) + at) - mean) * scale);
    }
    scatter(space.product(ds, k), first, width, gradients.query);
    const auto summed = [&](const Matrix& sum) {
      return first == 0 ? sum.target() : sum.target().added_to();
    };
    space.transposed_product(ds, keys, space.panels(q), summed(dk));
    space.transposed_product(p, keys, space.panels(above), summed(dv));
  }
  scatter(dk, 0, width, gradients.key);
  scatter(dv, 0, width, gradients.value);
}

int64_t LinearAttention::scratch_values() const {
  const int64_t wider = width + kLanes;
  return 5 * (Scratch::room_for(queries, wider) + Scratch::room_for(keys, wider)) +
         6 * Scratch::room_for(wider, wider);
}

[[gnu::flatten]] void LinearAttention::forward(const HeadRows& head, Rows y, float* scratch) const {
  Scratch space(scratch, scratch_values());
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
  Scratch space(scratch, scratch_values());
  const LinearTerms terms(*this, head, space);
  const Matrix drecalled = space.gather(dy, 0, queries, width, 1);
  for (int64_t row = 0; row < queries; ++row) {
    const float* recalled = terms.recalled.row(row);
    float* gradient = drecalled.row(row);
    const float share = 1 / (recalled[width] + epsilon);
    for (int64_t at = 0; at < width; at += kLanes) store(gradient + at, load(gradient + at) * share);
    gradient[width] = -dot(gradient, recalled, width) * share;
  }
  const Matrix dmemory = space.transposed_product(terms.q, space.panels(drecalled));
  scatter(rectified(space.product(drecalled, space.transposed_panels(terms.memory)), terms.q), 0, width,
          gradients.query);
  scatter(rectified(space.product(terms.v, space.transposed_panels(dmemory)), terms.k), 0, width,
          gradients.key);
  scatter(space.product(terms.k, space.panels(dmemory)), 0, width, gradients.value);
}

}  // namespace calotype::kernels
