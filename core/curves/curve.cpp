#include "core/curves/curve.h"

#include <algorithm>
#include <cmath>

namespace calotype {
namespace {

constexpr size_t kFanOut = 16;
constexpr size_t kMostSmoothedAtOnce = 200'000;

}  // namespace

std::pair<double, double> value_range(const std::vector<Curve>& curves, double most_excess) {
  std::vector<double> values;
  for (const Curve& curve : curves) {
    for (const CurvePoint& point : curve) values.push_back(point.value);
  }
  if (values.empty()) return {1, 1};
  const auto [low, high] = std::ranges::minmax(values);
  const auto percentile = values.begin() + std::ssize(values) * 95 / 100;
  std::ranges::nth_element(values, percentile);
  const double limit = most_excess * *percentile;
  return {low, limit > 0 ? std::min(high, limit) : high};
}

std::vector<double> even_edges(double from, double to, int columns) {
  std::vector<double> edges{from};
  for (int column = 1; column < columns; ++column) edges.push_back(from + (to - from) * column / columns);
  edges.push_back(to);
  return edges;
}

CurvePoint StepSeries::operator[](size_t index) const {
  return {static_cast<double>(steps_[index]), values_[index]};
}

Curve StepSeries::points() const {
  Curve all;
  for (size_t index = 0; index < size(); ++index) all.push_back((*this)[index]);
  return all;
}

void StepSeries::add(int64_t step, double value) {
  if (!empty() && step <= steps_.back()) return;
  steps_.push_back(static_cast<uint32_t>(step));
  values_.push_back(value);
  if (size() % kFanOut == 0) raise_pyramid();
}

void StepSeries::raise_pyramid() {
  for (size_t level = 0, nodes = size(); nodes % kFanOut == 0; ++level, nodes /= kFanOut) {
    Extremes group;
    take_nodes(group, level, nodes - kFanOut, nodes);
    if (level == pyramid_.size()) pyramid_.emplace_back();
    pyramid_[level].push_back(group);
  }
}

StepSeries StepSeries::cut_above(int64_t step) {
  size_t kept = first_from(static_cast<double>(step + 1));
  StepSeries tail;
  if (kept == size()) return tail;
  for (size_t at = std::max<size_t>(kept, 1) - 1; at < size(); ++at) tail.add(steps_[at], values_[at]);
  steps_.resize(kept);
  values_.resize(kept);
  for (std::vector<Extremes>& level : pyramid_) level.resize(kept /= kFanOut);
  return tail;
}

size_t StepSeries::first_from(double step) const {
  if (empty() || step <= steps_.front()) return 0;
  if (step > steps_.back()) return size();
  const auto wanted = static_cast<uint32_t>(std::ceil(step));
  const size_t without_gaps = wanted - steps_.front();
  if (without_gaps < size() && steps_[without_gaps] == wanted) return without_gaps;
  return std::ranges::lower_bound(steps_, wanted) - steps_.begin();
}

size_t StepSeries::first_reaching(double value) const {
  return std::ranges::lower_bound(values_, value) - values_.begin();
}

std::optional<size_t> StepSeries::nearest(double step) const {
  if (empty()) return std::nullopt;
  const size_t at = first_from(step);
  return at == size() || (at > 0 && step - steps_[at - 1] < steps_[at] - step) ? at - 1 : at;
}

void StepSeries::Extremes::take(const Extremes& other) {
  const bool is_lower = other.low < low;
  const bool is_higher = other.high > high;
  low_at = is_lower ? other.low_at : low_at;
  high_at = is_higher ? other.high_at : high_at;
  low = std::min(low, other.low);
  high = std::max(high, other.high);
}

void StepSeries::take_nodes(Extremes& extremes, size_t level, size_t first, size_t end) const {
  Extremes found = extremes;
  if (level == 0) {
    auto value = values_.begin() + static_cast<ptrdiff_t>(first);
    for (auto at = static_cast<uint32_t>(first); at < end; ++at, ++value)
      found.take({*value, *value, at, at});
  } else {
    for (size_t at = first; at < end; ++at) found.take(pyramid_[level - 1][at]);
  }
  extremes = found;
}

StepSeries::Extremes StepSeries::extremes_of(size_t first, size_t end) const {
  Extremes found{.low_at = static_cast<uint32_t>(first), .high_at = static_cast<uint32_t>(first)};
  for (size_t level = 0; first < end; ++level) {  // the ragged ends here, and the whole groups a level up
    const size_t first_group = (first + kFanOut - 1) / kFanOut;
    const size_t end_group = end / kFanOut;
    if (first_group >= end_group) {
      take_nodes(found, level, first, end);
      break;
    }
    take_nodes(found, level, first, first_group * kFanOut);
    take_nodes(found, level, end_group * kFanOut, end);
    first = first_group;
    end = end_group;
  }
  return found;
}

Curve StepSeries::thinned(const std::vector<double>& edges) const {
  size_t at = first_from(edges.front());
  const size_t end = first_from(std::floor(edges.back()) + 1);
  Curve kept;
  if (at > 0) kept.push_back((*this)[at - 1]);
  for (size_t edge = 1; edge < edges.size(); ++edge) {
    const size_t next = edge + 1 == edges.size() ? end : first_from(edges[edge]);
    if (next <= at) continue;
    const Extremes found = extremes_of(at, next);
    kept.push_back((*this)[std::min(found.low_at, found.high_at)]);
    if (found.low_at != found.high_at) kept.push_back((*this)[std::max(found.low_at, found.high_at)]);
    at = next;
  }
  if (end < size()) kept.push_back((*this)[end]);
  return kept;
}

SmoothedSeries::SmoothedSeries(double weight, MeanKind mean)
    : takes_log_(weight > 0 && mean == MeanKind::Geometric), weight_(weight) {}

void SmoothedSeries::extend(const StepSeries& raw) {
  for (size_t at = series_.size(), end = std::min(raw.size(), at + kMostSmoothedAtOnce); at < end; ++at) {
    auto [step, value] = raw[at];
    if (!takes_log_ || value > 0) {
      sum_ = weight_ * sum_ + (takes_log_ ? std::log(value) : value);
      mass_ = weight_ * mass_ + 1;
      value = takes_log_ ? std::exp(sum_ / mass_) : sum_ / mass_;
    }
    series_.add(static_cast<int64_t>(step), value);
  }
}

}  // namespace calotype
