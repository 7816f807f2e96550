#include "core/kernels/matrix.h"
#include "core/kernels/short_attention.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kMostKeysRecomputed = 128;
constexpr int64_t kMostKeptWidths = 8;  // so that memory grows no faster than the tokens do

bool is_paired(const SoftmaxAttention& shape) {
  return shape.may_pair && repays_pairs(shape.queries, shape.width, shape.keys);
}

/// Of each lane. If there is a bias, it first scales the scores and adds that.
Lanes largest_scores(float* scores, const HeadShape& shape, const float* bias) {
  const int64_t columns = whole_lanes(shape.keys);
  for (int64_t at = 0; at < columns && bias != nullptr; at += kLanes)
    store(scores + at, load(scores + at) * score_scale(shape.width) + load(bias + at));
  for (int64_t at = shape.keys; at < columns; ++at) scores[at] = -__builtin_inff();
  Lanes most = load(scores);
  for (int64_t at = kLanes; at < columns; at += kLanes) most = larger(most, load(scores + at));
  return most;
}

/// softmax(q k^T / sqrt(width) + bias), as a product of `weights` and each row's share. The padding of the
/// keys gets nothing.
struct Softmax {
  /// With room for some queries from `first` on: among the kept ones if there are any, or else in the
  /// scratch.
  Softmax(const HeadShape& shape, int64_t first, int64_t count, float* kept, Scratch& scratch) {
    const int64_t columns = whole_lanes(shape.keys);
    const int64_t stride = Scratch::stride_for(columns);
    weights = kept != nullptr ? Matrix{kept + first * stride, count, columns, stride}
                              : scratch.take(count, columns);
    shares = kept != nullptr ? kept + shape.queries * stride + first : scratch.take(1, count).values;
  }

  void fill(const HeadShape& shape, const Matrix& q, const Panels& transposed_k, const float* bias,
            Scratch& scratch) const {
    scratch.product(q.factor(), transposed_k, weights);
    const float unapplied = bias != nullptr ? 1 : score_scale(shape.width);
    const int64_t columns = weights.columns;
    for (int64_t first = 0; first < weights.rows; first += kLanes) {
      const int64_t count = extent(first, weights.rows, kLanes);
      LaneSquare partial;
      for (int64_t i = 0; i < kLanes; ++i)
        partial[i] = i < count ? largest_scores(weights.row(first + i), shape, bias) : Lanes{};
      const Lanes largest = each_folded(partial, [](Lanes a, Lanes b) { return larger(a, b); });
      for (int64_t i = 0; i < count; ++i) {
        float* scores = weights.row(first + i);
        const float most = largest[i];
        Lanes total{};
        for (int64_t at = 0; at < columns; at += kLanes) {
          const Lanes weight = exponential((load(scores + at) - most) * unapplied);
          store(scores + at, weight);
          total += weight;
        }
        partial[i] = total;
      }
      store(&shares[first], 1 / each_sum(partial));
    }
  }

  /// Multiplies each row by its share.
  Matrix shared(const Matrix& matrix) const {
    for (int64_t row = 0; row < matrix.rows; ++row) {
      const float share = shares[row];
      for (int64_t at = 0; at < matrix.columns; at += kLanes)
        store(matrix.row(row) + at, load(matrix.row(row) + at) * share);
    }
    return matrix;
  }

  Matrix weights;
  float* shares;
};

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
         2 * Scratch::room_for(kQueriesAtOnce, keys) + Scratch::stride_for(kQueriesAtOnce) +
         (is_paired(*this) ? kLeftSpace : 0);
}

int64_t SoftmaxAttention::kept_values() const {
  if (keys <= kMostKeysRecomputed || keys > kMostKeptWidths * width) return 0;
  return queries * Scratch::stride_for(keys) + pieces(queries, kTileColumns) * kTileColumns;
}

[[gnu::flatten]] void SoftmaxAttention::forward(const HeadRows& head, int64_t first, int64_t end,
                                                const float* bias, Rows y, float* kept,
                                                float* scratch) const {
  if (bias == nullptr && end - first == queries && ShortAttention::takes(*this, head, y)) {
    ShortAttention{width, keys}.forward(head, y, scratch);
    return;
  }
  Scratch lasting(scratch, scratch_values(), is_paired(*this));
  const Panels transposed_k = lasting.transposed_panels(lasting.read(head.key, 0, keys, width));
  const Panels v = lasting.panels(lasting.read(head.value, 0, keys, width));
  for (; first < end; first += kQueriesAtOnce) {
    Scratch space = lasting;
    const Matrix q = space.read(head.query, first, extent(first, end, kQueriesAtOnce), width);
    const Softmax p(*this, first, q.rows, kept, space);
    p.fill(*this, q, transposed_k, bias, space);
    scatter(p.shared(space.product(p.weights, v)), first, width, y);
  }
}

// Weights p that were not kept are worked out again. With dp = dy v^T, the scores' gradient is
// p (dp - p . dp). The rows' shares go into dy, which is narrower than p.
[[gnu::flatten]] void SoftmaxAttention::backward(const HeadRows& head, const float* bias, Rows dy,
                                                 const HeadRows& gradients, float* kept,
                                                 float* scratch) const {
  if (bias == nullptr &&
      ShortAttention::takes(*this, head, dy, gradients.query, gradients.key, gradients.value)) {
    ShortAttention{width, keys}.backward(head, dy, gradients, scratch);
    return;
  }
  Scratch lasting(scratch, scratch_values(), is_paired(*this));
  const Matrix key_rows = lasting.read(head.key, 0, keys, width);
  const Panels k = lasting.panels(key_rows);
  const Panels transposed_k = kept == nullptr ? lasting.transposed_panels(key_rows) : Panels{};
  const Panels transposed_v = lasting.transposed_panels(lasting.read(head.value, 0, keys, width));
  const Matrix dk = lasting.take(keys, width);
  const Matrix dv = lasting.take(keys, width);
  const float scale = score_scale(width);
  for (int64_t first = 0; first < queries; first += kQueriesAtOnce) {
    Scratch space = lasting;
    const Matrix q = space.read(head.query, first, extent(first, queries, kQueriesAtOnce), width);
    const Softmax p(*this, first, q.rows, kept, space);
    if (kept == nullptr) p.fill(*this, q, transposed_k, bias, space);
    const Matrix above = p.shared(space.gather(dy, first, q.rows, width));
    const Matrix ds = space.product(above, transposed_v);
    for (int64_t row = 0; row < ds.rows; ++row) {
      const float* weights = p.weights.row(row);
      float* gradients_row = ds.row(row);
      const float mean = dot(weights, gradients_row, ds.columns) * p.shares[row];
      for (int64_t at = 0; at < ds.columns; at += kLanes)
        store(gradients_row + at, load(weights + at) * (load(gradients_row + at) - mean) * scale);
    }
    scatter(space.product(ds, k), first, width, gradients.query);
    const auto summed = [&](const Matrix& sum) {
      return first == 0 ? sum.target() : sum.target().added_to();
    };
    space.transposed_product(ds, keys, space.panels(q), summed(dk));
    space.transposed_product(p.weights, keys, space.panels(above), summed(dv));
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
