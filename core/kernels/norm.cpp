#include "core/kernels/lanes.h"

// Rows go kLanes at a time, so that their sums across lanes, roots and divisions take one vector each.
namespace calotype::kernels {
namespace {

/// unit(x) = (x - mean) * inverse_spread, with a lane for each row from `first` on. The task's last row
/// stands in for any that are missing.
struct RowStatistics {
  RowStatistics(const Norm& norm, Rows x, int64_t first, int64_t end) : count(extent(first, end, kLanes)) {
    for (int64_t i = 0; i < kLanes; ++i) rows[i] = x[first + (i < count ? i : count - 1)].data;
    const auto row = [&](int64_t i) { return Row{rows[i], x.first.is_bf16}; };
    const float share = 1 / static_cast<float>(norm.width);
    if (norm.is_centred) {
      LaneSquare totals{};
      for (int64_t at = 0; at < norm.width; at += kLanes) {
        for (int64_t i = 0; i < kLanes; ++i) totals[i] += load(row(i), at);
      }
      store(means.data(), each_sum(totals) * share);
    }
    LaneSquare squares{};
    for (int64_t at = 0; at < norm.width; at += kLanes) {
      for (int64_t i = 0; i < kLanes; ++i) {
        const Lanes centred = load(row(i), at) - means[i];
        squares[i] += centred * centred;
      }
    }
    store(inverse_spreads.data(), each_sum(squares) * share + norm.epsilon);
    for (float& value : inverse_spreads) value = 1 / __builtin_sqrtf(value);
  }

  int64_t count;
  std::array<void*, kLanes> rows{};
  std::array<float, kLanes> means{};
  std::array<float, kLanes> inverse_spreads{};
};

void normalize(const Norm norm, const Task task, Rows x, Rows scale, Rows shift, Rows y) {
  const Row scales = scale[task.group];
  const Row shifts = shift[task.group];
  for (int64_t first = task.first; first < task.end; first += kLanes) {
    const RowStatistics statistics(norm, x, first, task.end);
    for (int64_t i = 0; i < statistics.count; ++i) {
      const Row in = {statistics.rows[i], x.first.is_bf16};
      const Row out = y[first + i];
      const float mean = statistics.means[i];
      const float inverse_spread = statistics.inverse_spreads[i];
      for (int64_t at = 0; at < norm.width; at += kLanes) {
        const Lanes added = shift.exists() ? load(shifts, at) : Lanes{};
        store(out, at, (load(in, at) - mean) * inverse_spread * (load(scales, at) + norm.offset) + added);
      }
    }
  }
}

// With u = unit(x) and g = dy (scale + offset): dx = (g - mean(g) - u mean(g u)) * inverse_spread, where
// mean(g) is only for a centred norm.
void normalize_back(const Norm norm, const Task task, Rows x, Rows scale, Rows dy, Rows dx, float* scale_sums,
                    float* shift_sums) {
  const float share = 1 / static_cast<float>(norm.width);
  const Row scales = scale[task.group];
  for (int64_t first = task.first; first < task.end; first += kLanes) {
    const RowStatistics statistics(norm, x, first, task.end);
    const auto for_each_lane = [&](int64_t i, auto visit) {
      const Row in = {statistics.rows[i], x.first.is_bf16};
      const Row above = dy[first + i];
      const float mean = statistics.means[i];
      const float inverse_spread = statistics.inverse_spreads[i];
      for (int64_t at = 0; at < norm.width; at += kLanes) {
        const Lanes gradient = load(above, at);
        visit(at, (load(in, at) - mean) * inverse_spread, gradient,
              gradient * (load(scales, at) + norm.offset));
      }
    };
    LaneSquare totals;
    LaneSquare alongs;
    for (int64_t i = 0; i < kLanes; ++i) {
      Lanes total{};
      Lanes along{};
      const auto add = [&](int64_t at, Lanes u, Lanes gradient, Lanes g) {
        total += g;
        along += g * u;
        if (scale_sums != nullptr) add_to(scale_sums + at, gradient * u);
        if (shift_sums != nullptr) add_to(shift_sums + at, gradient);
      };
      if (i < statistics.count) for_each_lane(i, add);
      totals[i] = total;
      alongs[i] = along;
    }
    const Lanes means = norm.is_centred ? each_sum(totals) * share : Lanes{};
    const Lanes mean_alongs = each_sum(alongs) * share;
    for (int64_t i = 0; i < statistics.count; ++i) {
      const Row below = dx[first + i];
      for_each_lane(
          i, [&, mean = means[i], along = mean_alongs[i], inverse_spread = statistics.inverse_spreads[i]](
                 int64_t at, Lanes u, Lanes /*gradient*/, Lanes g) {
            store(below, at, (g - mean - u * along) * inverse_spread);
          });
    }
  }
}

}  // namespace

[[gnu::flatten]] void Norm::forward(const Task& task, Rows x, Rows scale, Rows shift, Rows y) const {
  by_dtype([&](auto... rows) { normalize(*this, task, rows...); }, x, scale, shift, y);
}

[[gnu::flatten]] void Norm::backward(const Task& task, Rows x, Rows scale, Rows dy, Rows dx, Rows dscale,
                                     Rows dshift) const {
  float* scale_sums = cleared_sums(dscale, task, width);
  float* shift_sums = cleared_sums(dshift, task, width);
  by_dtype([&](auto... rows) { normalize_back(*this, task, rows..., scale_sums, shift_sums); }, x, scale, dy,
           dx);
}

}  // namespace calotype::kernels
