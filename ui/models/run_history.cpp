#include "ui/models/run_history.h"

#include <algorithm>

namespace calotype::ui {
namespace {

constexpr size_t kBinnedStepsKept = 10'000;

const Metric& metricOrNone(const std::map<std::string, Metric>& metrics, const std::string& name) {
  static const Metric kNone;
  const auto found = metrics.find(name);
  return found == metrics.end() ? kNone : found->second;
}

void abandonAbove(Metric& metric, int64_t step) {
  Curve& curve = metric.curve;
  const auto tail = std::ranges::upper_bound(curve, static_cast<double>(step), {}, &CurvePoint::step);
  if (tail == curve.end()) return;
  metric.abandoned.emplace_back(tail == curve.begin() ? tail : tail - 1, curve.end());
  curve.erase(tail, curve.end());
}

}  // namespace

void RunHistory::add(const RunEvent& event) {
  furthestStep_ = std::max(furthestStep_, event.step);
  switch (event.kind) {
    case RunEvent::Kind::Start:
      rewindTo(event.step);
      description_ = event.text;
      ranks_.clear();
      break;
    case RunEvent::Kind::Step:
      record(metrics_, event);
      record(noise_, event.step, event.noise);
      record(latentFrames_, event.step, event.latentFrames);
      record(accuracyByShare_, event.step, event.accuracyByShare);
      record(copyingByShare_, event.step, event.copyingByShare);
      break;
    case RunEvent::Kind::Validation:
      record(validation_, event);
      break;
    case RunEvent::Kind::SkippedStep:
      skippedSteps_[event.step] = event.text;
      break;
    case RunEvent::Kind::Preview:
      while (!previews_.empty() && previews_.back().step >= event.step) previews_.pop_back();
      previews_.push_back({event.step, event.attempt});
      break;
    case RunEvent::Kind::Ranks:
      ranks_ = event.ranks;
      ranksStep_ = event.step;
      break;
    case RunEvent::Kind::Warning:
      warnings_.push_back(event.text);
      break;
  }
}

void RunHistory::record(Metrics& metrics, const RunEvent& event) {
  const auto step = static_cast<double>(event.step);
  for (const auto& [name, value] : event.metrics) {
    Curve& curve = metrics[name].curve;
    if (curve.empty() || curve.back().step < step) curve.push_back({step, value});
  }
}

void RunHistory::record(BinsByStep& kept, int64_t step, const std::vector<LossBin>& bins) {
  if (!bins.empty()) kept.emplace_back(step, bins);
  if (kept.size() > kBinnedStepsKept) kept.pop_front();
}

void RunHistory::rewindTo(int64_t step) {
  ++rewinds_;
  for (auto& [name, metric] : metrics_) abandonAbove(metric, step);
  for (auto& [name, metric] : validation_) abandonAbove(metric, step);
  for (BinsByStep* kept : {&noise_, &latentFrames_, &accuracyByShare_, &copyingByShare_}) {
    while (!kept->empty() && kept->back().first > step) kept->pop_back();
  }
  while (!previews_.empty() && previews_.back().step > step) previews_.pop_back();
  skippedSteps_.erase(skippedSteps_.upper_bound(step), skippedSteps_.end());
}

const Metric& RunHistory::metric(const std::string& name) const {
  return metricOrNone(metrics_, name);
}

const Metric& RunHistory::validation(const std::string& name) const {
  return metricOrNone(validation_, name);
}

std::vector<LossBin> RunHistory::recentLossByNoise(size_t steps) const {
  return recentTotals(noise_, steps);
}

std::vector<LossBin> RunHistory::recentLossByFrame(size_t steps) const {
  return recentTotals(latentFrames_, steps);
}

std::vector<LossBin> RunHistory::recentAccuracyByShare(size_t steps) const {
  return recentTotals(accuracyByShare_, steps);
}

std::vector<LossBin> RunHistory::recentCopyingByShare(size_t steps) const {
  return recentTotals(copyingByShare_, steps);
}

std::vector<LossBin> RunHistory::recentTotals(const BinsByStep& kept, size_t steps) {
  std::vector<LossBin> totals;
  for (size_t at = kept.size() - std::min(steps, kept.size()); at < kept.size(); ++at) {
    const std::vector<LossBin>& bins = kept[at].second;
    totals.resize(std::max(totals.size(), bins.size()));
    for (size_t bin = 0; bin < bins.size(); ++bin) {
      totals[bin].sum += bins[bin].sum;
      totals[bin].count += bins[bin].count;
    }
  }
  return totals;
}

}  // namespace calotype::ui
