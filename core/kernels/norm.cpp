#include "core/kernels/lanes.h"

namespace calotype::kernels {
namespace {

/// unit(x) = (x - mean) * inverse_spread
struct RowStatistics {
  RowStatistics(const Norm& norm, Row x) {
    const float share = 1 / static_cast<float>(norm.width);
    if (norm.is_centred) {
      Lanes total{};
      for (int64_t at = 0; at < norm.width; at += kLanes) total += load(x, at);
      mean = sum(total) * share;
    }
    Lanes squares{};
    for (int64_t at = 0; at < norm.width; at += kLanes) {
      const Lanes centred = load(x, at) - mean;
      squares += centred * centred;
    }
    inverse_spread = 1 / __builtin_sqrtf(sum(squares) * share + norm.epsilon);
  }

  Lanes unit(Lanes x) const { return (x - mean) * inverse_spread; }

  float mean = 0;
  float inverse_spread = 1;
};

}  // namespace

[[gnu::flatten]] void Norm::forward(const Task& task, Rows x, Rows scale, Rows shift, Rows y) const {
  const Norm norm = *this;
  const Row scales = scale[task.group];
  const Row shifts = shift[task.group];
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row out = y[row];
    const RowStatistics statistics(norm, in);
    for (int64_t at = 0; at < norm.width; at += kLanes) {
      const Lanes added = shift.exists() ? load(shifts, at) : Lanes{};
      store(out, at, statistics.unit(load(in, at)) * (load(scales, at) + norm.offset) + added);
    }
  }
}

// With u = unit(x) and g = dy (scale + offset): dx = (g - mean(g) - u mean(g u)) * inverse_spread, where
// mean(g) is only for a centred norm.
[[gnu::flatten]] void Norm::backward(const Task& task, Rows x, Rows scale, Rows dy, Rows dx, Rows dscale,
                                     Rows dshift) const {
  const Norm norm = *this;
  const float share = 1 / static_cast<float>(width);
  const Row scales = scale[task.group];
  float* scale_sums = cleared_sums(dscale, task, width);
  float* shift_sums = cleared_sums(dshift, task, width);
  for (int64_t row = task.first; row < task.end; ++row) {
    const Row in = x[row];
    const Row above = dy[row];
    const Row below = dx[row];
    const RowStatistics statistics(norm, in);
    Lanes total{};
    Lanes along{};
    for (int64_t at = 0; at < norm.width; at += kLanes) {
      const Lanes u = statistics.unit(load(in, at));
      const Lanes gradient = load(above, at);
      const Lanes g = gradient * (load(scales, at) + norm.offset);
      total += g;
      along += g * u;
      if (scale_sums != nullptr) add_to(scale_sums + at, gradient * u);
      if (shift_sums != nullptr) add_to(shift_sums + at, gradient);
    }
    const float mean = norm.is_centred ? sum(total) * share : 0;
    const float mean_along = sum(along) * share;
    for (int64_t at = 0; at < norm.width; at += kLanes) {
      const Lanes g = load(above, at) * (load(scales, at) + norm.offset);
      store(below, at, (g - mean - statistics.unit(load(in, at)) * mean_along) * statistics.inverse_spread);
    }
  }
}

}  // namespace calotype::kernels
