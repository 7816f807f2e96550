#include <array>

#include "core/kernels/lanes.h"

namespace calotype::kernels {
namespace {

constexpr int64_t kTaps = 9;

/// The cells around one, without those beyond its grid.
struct Neighbours {
  Neighbours(const Depthwise& grid, Rows x, int64_t cell) {
    const int64_t row = cell / grid.grid_columns % grid.grid_rows;
    const int64_t column = cell % grid.grid_columns;
    for (int64_t tap = 0; tap < kTaps; ++tap) {
      const int64_t down = tap / 3 - 1;
      const int64_t right = tap % 3 - 1;
      if (row + down < 0 || row + down >= grid.grid_rows || column + right < 0 ||
          column + right >= grid.grid_columns)
        continue;
      values[count] = x[cell + down * grid.grid_columns + right];
      tap_offsets[count++] = tap * grid.width;
    }
  }

  std::array<Row, kTaps> values{};
  std::array<int64_t, kTaps> tap_offsets{};
  int64_t count = 0;
};

}  // namespace

[[gnu::flatten]] void Depthwise::apply(const Task& task, Rows x, const float* taps, Rows bias, Rows y) const {
  for (int64_t cell = task.first; cell < task.end; ++cell) {
    const Neighbours around(*this, x, cell);
    const Row out = y[cell];
    for (int64_t at = 0; at < width; at += kLanes) {
      Lanes total = bias.exists() ? load(bias.first, at) : Lanes{};
      for (int64_t i = 0; i < around.count; ++i)
        total += load(around.values[i], at) * load(taps + around.tap_offsets[i] + at);
      store(out, at, total);
    }
  }
}

[[gnu::flatten]] void Depthwise::weight_gradients(const Task& task, Rows x, Rows dy, Rows sums) const {
  float* totals = cleared_sums(sums, task, (kTaps + 1) * width);
  if (totals == nullptr) return;
  for (int64_t cell = task.first; cell < task.end; ++cell) {
    const Neighbours around(*this, x, cell);
    const Row above = dy[cell];
    for (int64_t at = 0; at < width; at += kLanes) {
      const Lanes gradient = load(above, at);
      for (int64_t i = 0; i < around.count; ++i)
        add_to(totals + around.tap_offsets[i] + at, gradient * load(around.values[i], at));
      add_to(totals + kTaps * width + at, gradient);
    }
  }
}

}  // namespace calotype::kernels
