#include "core/kernels/lanes.h"

namespace calotype::kernels {
namespace {

Lanes openness(const Activation& activation, Lanes x) {
  return 1 / (1 + exponential(-x * (activation.linear + activation.cubic * x * x)));
}

}  // namespace

[[gnu::flatten]] void Residual::forward(const Task& task, Rows x, Rows gate, Rows branch, Rows y) const {
  const Row gates = gate[task.group];
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row added = branch[row];
    const Row out = y[row];
    for (int64_t at = 0; at < width; at += kLanes)
      store(out, at, load(in, at) + load(gates, at) * load(added, at));
  }
}

[[gnu::flatten]] void Residual::backward(const Task& task, Rows gate, Rows branch, Rows dy, Rows dgate,
                                         Rows dbranch) const {
  const Row gates = gate[task.group];
  float* gate_sums = cleared_sums(dgate, task, width);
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

[[gnu::flatten]] void Activation::forward(const Task& task, Rows x, Rows factor, Rows y) const {
  const Activation activation = *this;
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row factors = factor[row];
    const Row out = y[row];
    for (int64_t at = 0; at < activation.width; at += kLanes) {
      const Lanes value = load(in, at);
      const Lanes active = value * openness(activation, value);
      store(out, at, factor.exists() ? active * load(factors, at) : active);
    }
  }
}

[[gnu::flatten]] void Activation::backward(const Task& task, Rows x, Rows factor, Rows dy, Rows dx,
                                           Rows dfactor) const {
  const Activation activation = *this;
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row factors = factor[row];
    const Row above = dy[row];
    const Row below = dx[row];
    const Row below_factor = dfactor[row];
    for (int64_t at = 0; at < activation.width; at += kLanes) {
      const Lanes value = load(in, at);
      const Lanes open = openness(activation, value);
      const Lanes slope =
          open + value * open * (1 - open) * (activation.linear + 3 * activation.cubic * value * value);
      const Lanes gradient = load(above, at);
      store(below, at, factor.exists() ? gradient * slope * load(factors, at) : gradient * slope);
      if (factor.exists()) store(below_factor, at, gradient * value * open);
    }
  }
}

[[gnu::flatten]] void Rotation::apply(const Task& task, Rows x, Rows turns, float direction, Rows y) const {
  const Lanes signs = direction * Lanes{-1, 1, -1, 1, -1, 1, -1, 1};
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row pairs = turns[row / heads % tokens];
    const Row out = y[row];
    for (int64_t at = 0; at < width; at += kLanes) {
      const Lanes value = load(in, at);
      const Lanes turn = load(pairs, at);
      const Lanes cosines = __builtin_shufflevector(turn, turn, 0, 0, 2, 2, 4, 4, 6, 6);
      const Lanes sines = __builtin_shufflevector(turn, turn, 1, 1, 3, 3, 5, 5, 7, 7);
      store(out, at,
            value * cosines + __builtin_shufflevector(value, value, 1, 0, 3, 2, 5, 4, 7, 6) * sines * signs);
    }
  }
}

}  // namespace calotype::kernels
