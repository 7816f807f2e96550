#include "core/kernels/lanes.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kStretch = 256;
constexpr float kShut = 1e-26F;  // just above e^-kReach, where the sigmoid stops falling

/// `visit(at, value, its sigmoid)` for a row. Done in one loop, the steps would wait for each other longer
/// than a CPU looks ahead.
template <class Visit>
void with_openness(const Activation& activation, Row x, Visit visit) {
  for (int64_t first = 0; first < activation.width; first += kStretch) {
    const Row in = x.from(first);
    const int64_t count = extent(first, activation.width, kStretch);
    std::array<Lanes, kStretch / kLanes> steps;
    const auto for_each_lane = [&](auto step) {
      for (int64_t at = 0, i = 0; at < count; at += kLanes, ++i) step(at, steps[i]);
    };
    for_each_lane([&](int64_t at, Lanes& step) {
      const Lanes value = load(in, at);
      step = bounded_exponent(value * (-activation.linear - activation.cubic * value * value));
    });
    for_each_lane([](int64_t /*at*/, Lanes& step) { step = bounded_exponential(step); });
    for_each_lane([&](int64_t at, Lanes& step) {
      const Lanes open = 1 / (1 + step);
      visit(first + at, load(in, at), open < kShut ? Lanes{} : open);
    });
  }
}

void activate(const Activation activation, const Task task, Rows x, Rows factor, Rows y) {
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row factors = factor[row];
    const Row out = y[row];
    with_openness(activation, x[row], [&](int64_t at, Lanes value, Lanes open) {
      store(out, at, factor.exists() ? value * open * load(factors, at) : value * open);
    });
  }
}

void activate_back(const Activation activation, const Task task, Rows x, Rows factor, Rows dy, Rows dx,
                   Rows dfactor) {
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row factors = factor[row];
    const Row above = dy[row];
    const Row below = dx[row];
    const Row below_factor = dfactor[row];
    with_openness(activation, x[row], [&](int64_t at, Lanes value, Lanes open) {
      const Lanes slope =
          open + value * open * (1 - open) * (activation.linear + 3 * activation.cubic * value * value);
      const Lanes gradient = load(above, at);
      store(below, at, factor.exists() ? gradient * slope * load(factors, at) : gradient * slope);
      if (factor.exists()) store(below_factor, at, gradient * value * open);
    });
  }
}

void add_gated(int64_t width, const Task task, Rows x, Rows gate, Rows branch, Rows y) {
  const Row gates = gate[task.group];
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row added = branch[row];
    const Row out = y[row];
    for (int64_t at = 0; at < width; at += kLanes)
      store(out, at, load(in, at) + load(gates, at) * load(added, at));
  }
}

void add_gated_back(int64_t width, const Task task, Rows gate, Rows branch, Rows dy, Rows dbranch,
                    float* gate_sums) {
  const Row gates = gate[task.group];
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row above = dy[row];
    const Row added = branch[row];
    const Row below = dbranch[row];
    for (int64_t at = 0; at < width; at += kLanes) {
      const Lanes gradient = load(above, at);
      store(below, at, gradient * load(gates, at));
      if (gate_sums != nullptr) add_to(gate_sums + at, gradient * load(added, at));
    }
  }
}

void turn(const Rotation rotation, const Task task, float direction, Rows x, Rows turns, Rows y) {
  const Lanes signs = direction * Lanes{-1, 1, -1, 1, -1, 1, -1, 1};
  int64_t head = task.first % rotation.heads;
  int64_t token = task.first / rotation.heads % rotation.tokens;
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row pairs = turns[token];
    const Row out = y[row];
    for (int64_t at = 0; at < rotation.width; at += kLanes) {
      const Lanes pair = load(pairs, at);
      const Lanes cosines = __builtin_shufflevector(pair, pair, 0, 0, 2, 2, 4, 4, 6, 6);
      const Lanes sines = __builtin_shufflevector(pair, pair, 1, 1, 3, 3, 5, 5, 7, 7) * signs;
      for (int64_t place = at; place < rotation.abreast * rotation.width; place += rotation.width) {
        const Lanes value = load(in, place);
        store(out, place,
              value * cosines + __builtin_shufflevector(value, value, 1, 0, 3, 2, 5, 4, 7, 6) * sines);
      }
    }
    if (++head < rotation.heads) continue;
    head = 0;
    if (++token == rotation.tokens) token = 0;
  }
}

}  // namespace

[[gnu::flatten]] void Residual::forward(const Task& task, Rows x, Rows gate, Rows branch, Rows y) const {
  by_dtype([&](auto... rows) { add_gated(width, task, rows...); }, x, gate, branch, y);
}

[[gnu::flatten]] void Residual::backward(const Task& task, Rows gate, Rows branch, Rows dy, Rows dgate,
                                         Rows dbranch) const {
  float* gate_sums = cleared_sums(dgate, task, width);
  by_dtype([&](auto... rows) { add_gated_back(width, task, rows..., gate_sums); }, gate, branch, dy, dbranch);
}

[[gnu::flatten]] void Activation::forward(const Task& task, Rows x, Rows factor, Rows y) const {
  by_dtype([&](auto... rows) { activate(*this, task, rows...); }, x, factor, y);
}

[[gnu::flatten]] void Activation::backward(const Task& task, Rows x, Rows factor, Rows dy, Rows dx,
                                           Rows dfactor) const {
  by_dtype([&](auto... rows) { activate_back(*this, task, rows...); }, x, factor, dy, dx, dfactor);
}

[[gnu::flatten]] void Rotation::apply(const Task& task, Rows x, Rows turns, float direction, Rows y) const {
  by_dtype([&](auto... rows) { turn(*this, task, direction, rows...); }, x, turns, y);
}

[[gnu::flatten]] void add_rows(float* sums, int64_t sums_stride, const float* values, int64_t stride,
                               int64_t rows, int64_t width) {
  int64_t first = 0;
  // One row of sums stays in registers, a stretch at a time.
  for (; sums_stride == 0 && first + kLanes * kLanes <= width; first += kLanes * kLanes) {
    LaneSquare totals;
    for (int64_t i = 0; i < kLanes; ++i) totals[i] = load(sums + first + i * kLanes);
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t i = 0; i < kLanes; ++i) totals[i] += load(values + row * stride + first + i * kLanes);
    }
    for (int64_t i = 0; i < kLanes; ++i) store(sums + first + i * kLanes, totals[i]);
  }
  for (int64_t row = 0; row < rows; ++row, sums += sums_stride, values += stride) {
    for (int64_t at = first; at < width; at += kLanes) add_to(sums + at, load(values + at));
  }
}

}  // namespace calotype::kernels
