#include "core/curves/loss_bins.h"

#include <algorithm>
#include <cmath>

namespace calotype {
namespace {

constexpr size_t kBinnedStepsKept = 10'000;
constexpr size_t kBinnedStepsDropped = 256;  // at a time
constexpr int64_t kColumnsAcrossRun = 4096;
constexpr double kSamplesOfStart = 16;

void pool_bin(LossBin& total, const LossBin& bin) {
  total.sum += bin.sum;
  total.count += bin.count;
}

void pool_bins(std::vector<LossBin>& totals, std::span<const LossBin> bins) {
  if (totals.size() < bins.size()) totals.resize(bins.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) pool_bin(totals[bin], bins[bin]);
}

}  // namespace

void weigh_bins(std::vector<LossBin>& bins, std::span<const LossBin> fractions) {
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    const double weight = bin < fractions.size() ? bins[bin].count * std::max(fractions[bin].sum, 0.0) : 0;
    bins[bin] = {bins[bin].sum * weight, weight};
  }
}

void RecentBins::add(int64_t step, std::span<const LossBin> bins) {
  if (bins.empty()) return;
  rows_.push_back({step, std::ssize(bins)});
  bins_.insert(bins_.end(), bins.begin(), bins.end());
  if (rows_.size() < kBinnedStepsKept + kBinnedStepsDropped) return;
  const auto kept = rows_.begin() + kBinnedStepsDropped;
  ptrdiff_t dropped = 0;
  for (auto row = rows_.begin(); row != kept; ++row) dropped += row->length;
  bins_.erase(bins_.begin(), bins_.begin() + dropped);
  rows_.erase(rows_.begin(), kept);
}

void RecentBins::cut_above(int64_t step) {
  for (; !rows_.empty() && rows_.back().step > step; rows_.pop_back())
    bins_.erase(bins_.end() - rows_.back().length, bins_.end());
}

std::vector<LossBin> RecentBins::totals(size_t steps) const {
  std::vector<LossBin> totals;
  auto end = bins_.end();
  for (auto row = rows_.rbegin(); row != rows_.rend() && steps > 0; end -= row->length, ++row, --steps)
    pool_bins(totals, std::vector(end - row->length, end));
  return totals;
}

void NoiseMap::add(int64_t step, std::span<const LossBin> bins) {
  if (bins.empty() || (!columns_.empty() && step <= columns_.back().last_step)) return;
  if (!is_open_ || step - columns_.back().first_step >= step / kColumnsAcrossRun) columns_.push_back({step});
  is_open_ = true;
  columns_.back().last_step = step;
  pool_bins(columns_.back().bins, bins);
  add_to_starts(bins);
}

void NoiseMap::add_to_starts(std::span<const LossBin> bins) {
  if (starts_.size() < bins.size()) starts_.resize(bins.size());
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    if (starts_[bin].count < kSamplesOfStart) pool_bin(starts_[bin], bins[bin]);
  }
}

void NoiseMap::cut_above(int64_t step) {
  close_column();
  while (!columns_.empty() && columns_.back().last_step > step) columns_.pop_back();
  starts_.clear();
  for (const NoiseColumn& column : columns_) add_to_starts(column.bins);
}

std::vector<NoiseColumn> NoiseMap::pooled(double from, double to, int most) const {
  // Groups start at multiples of their width, so that they keep their colours while the view pans.
  const auto width = std::max<int64_t>(1, std::llround(std::ceil((to - from) / std::max(most, 1))));
  const auto group_of = [width](int64_t step) { return (step - 1) / width; };
  const int64_t first = group_of(std::llround(std::floor(from))) * width + 1;
  const int64_t last_group = group_of(std::llround(std::ceil(to)));
  std::vector<NoiseColumn> groups;
  for (auto column = std::ranges::lower_bound(columns_, first, {}, &NoiseColumn::last_step);
       column != columns_.end() && group_of(column->first_step) <= last_group; ++column) {
    if (groups.empty() || group_of(groups.back().first_step) != group_of(column->first_step))
      groups.push_back({column->first_step});
    groups.back().last_step = column->last_step;
    pool_bins(groups.back().bins, column->bins);
  }
  return groups;
}

}  // namespace calotype
