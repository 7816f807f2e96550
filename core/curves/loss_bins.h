#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

namespace calotype {

/// The losses in one bin of noise level or of one latent frame, or the accuracies in one bin of share.
struct LossBin {
  double sum = 0;
  double count = 0;

  double mean() const { return sum / count; }
  bool operator==(const LossBin&) const = default;
};

/// Makes each bin count for the fraction of the step's samples that fell into it.
void weigh_bins(std::vector<LossBin>& bins, std::span<const LossBin> fractions);

/// The bins of each of the latest few thousand steps.
class RecentBins {
 public:
  void add(int64_t step, std::span<const LossBin> bins);
  void cut_above(int64_t step);
  /// Over the last `steps` steps.
  std::vector<LossBin> totals(size_t steps) const;

 private:
  struct Row {
    int64_t step = 0;
    ptrdiff_t length = 0;
  };

  std::deque<Row> rows_;
  std::deque<LossBin> bins_;  ///< of the rows, end to end
};

/// The losses of some steps, from clean to pure noise.
struct NoiseColumn {
  int64_t first_step = 0;
  int64_t last_step = 0;
  std::vector<LossBin> bins;

  bool operator==(const NoiseColumn&) const = default;
};

/// Loss by noise level over a whole run. A column pools about 1/4096 of the steps before it, so a million
/// steps take 27,000 columns.
class NoiseMap {
 public:
  void add(int64_t step, std::span<const LossBin> bins);
  /// Starts a new column with the next step, so that cut_above() can part the map exactly here.
  void close_column() { is_open_ = false; }
  void cut_above(int64_t step);

  const std::vector<NoiseColumn>& columns() const { return columns_; }
  /// The columns that reach into a range of steps, pooled into about `most` or fewer.
  std::vector<NoiseColumn> pooled(double from, double to, int most) const;
  /// The first few samples of each level.
  const std::vector<LossBin>& starts() const { return starts_; }

 private:
  void add_to_starts(std::span<const LossBin> bins);

  std::vector<NoiseColumn> columns_;
  std::vector<LossBin> starts_;
  bool is_open_ = false;
};

}  // namespace calotype
