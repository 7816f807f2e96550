#include "core/curves/run_history.h"

#include <algorithm>
#include <cmath>

namespace calotype {
namespace {

const MetricHistory& metric_or_none(const std::map<std::string, MetricHistory>& metrics,
                                    const std::string& name) {
  static const MetricHistory kNone;
  const auto found = metrics.find(name);
  return found == metrics.end() ? kNone : found->second;
}

void drop_from(std::vector<int64_t>& steps, int64_t step) {
  steps.erase(std::ranges::lower_bound(steps, step), steps.end());
}

}  // namespace

void RunHistory::add(const EventBatch& batch) {
  size_t row = 0;
  for (const auto& [rows_before, event] : batch.others) {
    add_rows(batch, std::exchange(row, rows_before), rows_before);
    add_other(event);
  }
  add_rows(batch, row, batch.steps.size());
}

void RunHistory::add_rows(const EventBatch& batch, size_t first, size_t end) {
  if (first == end) return;
  for (const auto& [name, values] : batch.metrics) {
    StepSeries& curve = metrics_[name].curve;
    for (size_t row = first; row < std::min(end, values.size()); ++row) {
      if (!std::isnan(values[row])) curve.add(batch.steps[row], values[row]);
    }
  }
  double seconds = seconds_.empty() ? 0 : seconds_.back().value;
  double samples = samples_.empty() ? 0 : samples_.back().value;
  for (size_t row = first; row < end; ++row) {
    const int64_t step = batch.steps[row];
    const double time = batch.times[row];
    furthest_step_ = std::max(furthest_step_, step);
    seconds += std::max(0.0, time - clock_.value_or(time));  // a clock may be set back
    samples = std::max(samples, batch.samples_seen[row]);
    clock_ = time;
    seconds_.add(step, seconds);
    samples_.add(step, samples);
    for (size_t kind = 0; kind < kBinKinds; ++kind) recent_[kind].add(step, batch.bins[kind].row(row));
    noise_map_.add(step, batch.bins[kLossByNoise].row(row));
  }
}

void RunHistory::add_other(const RunEvent& event) {
  furthest_step_ = std::max(furthest_step_, event.step);
  switch (event.kind) {
    case RunEvent::Kind::Start:
      drop_from(resumes_, event.step);
      if (rewinds_ > 0) resumes_.push_back(event.step);
      rewind_to(event.step);
      description_ = event.text;
      ranks_.clear();
      [[fallthrough]];
    case RunEvent::Kind::Wake:
      clock_ = event.time;
      break;
    case RunEvent::Kind::Validation:
      for (const auto& [name, value] : event.metrics) validation_[name].curve.add(event.step, value);
      break;
    case RunEvent::Kind::SkippedStep:
      skipped_steps_[event.step] = event.text;
      break;
    case RunEvent::Kind::Preview:
      if (!previews_.empty() && previews_.back().step == event.step &&
          previews_.back().attempt == event.attempt) {
        ++previews_.back().redraws;
        break;
      }
      while (!previews_.empty() && previews_.back().step >= event.step) previews_.pop_back();
      previews_.push_back({event.step, event.attempt});
      break;
    case RunEvent::Kind::Checkpoint:
      drop_from(checkpoints_, event.step);
      checkpoints_.push_back(event.step);
      noise_map_.close_column();
      break;
    case RunEvent::Kind::Ranks:
      ranks_ = event.ranks;
      ranks_step_ = event.step;
      break;
    case RunEvent::Kind::Warning:
      warnings_.push_back(event.text);
      break;
    case RunEvent::Kind::Step:  // is a row
      break;
  }
}

void RunHistory::rewind_to(int64_t step) {
  ++rewinds_;
  for (auto* metrics : {&metrics_, &validation_}) {
    for (auto& [name, metric] : *metrics) {
      StepSeries tail = metric.curve.cut_above(step);
      if (!tail.empty()) metric.abandoned.push_back(std::move(tail));
    }
  }
  seconds_.cut_above(step);
  samples_.cut_above(step);
  for (RecentBins& bins : recent_) bins.cut_above(step);
  noise_map_.cut_above(step);
  while (!previews_.empty() && previews_.back().step > step) previews_.pop_back();
  drop_from(checkpoints_, step + 1);
  skipped_steps_.erase(skipped_steps_.upper_bound(step), skipped_steps_.end());
}

const MetricHistory& RunHistory::metric(const std::string& name) const {
  return name.starts_with(kValidationPrefix) ? validation(name.substr(kValidationPrefix.size()))
                                             : metric_or_none(metrics_, name);
}

const MetricHistory& RunHistory::validation(const std::string& name) const {
  return metric_or_none(validation_, name);
}

std::vector<std::string> RunHistory::metric_names() const {
  std::vector<std::string> names;
  names.reserve(metrics_.size() + validation_.size());
  for (const auto& [name, metric] : metrics_) names.push_back(name);
  for (const auto& [name, metric] : validation_) names.push_back(std::string(kValidationPrefix) + name);
  return names;
}

int64_t RunHistory::last_step() const {
  return seconds_.empty() ? 0 : static_cast<int64_t>(seconds_.back().step);
}

double RunHistory::position(CurveAxis axis, double step) const {
  if (axis == CurveAxis::Step) return step;
  const StepSeries& scale = scale_of(axis);
  const size_t after = scale.first_from(std::floor(step) + 1);
  return after == 0 ? 0 : scale[after - 1].value;
}

double RunHistory::step_at(CurveAxis axis, double position) const {
  if (axis == CurveAxis::Step) return position;
  const StepSeries& scale = scale_of(axis);
  if (scale.empty() || position <= 0) return 0;
  return scale[std::min(scale.first_reaching(position), scale.size() - 1)].step;
}

Curve RunHistory::thinned(const StepSeries& series, CurveAxis axis, double from, double to,
                          int columns) const {
  std::vector<double> edges = even_edges(from, to, columns);
  for (double& edge : edges) edge = step_at(axis, edge);
  Curve curve = series.thinned(edges);
  for (CurvePoint& point : curve) point.step = position(axis, point.step);
  return curve;
}

std::vector<double> RunHistory::spaced(const std::vector<int64_t>& steps, CurveAxis axis, double from,
                                       double to, int most) const {
  const double gap = (to - from) / std::max(most, 1);
  std::vector<double> kept;
  for (const int64_t step : steps) {
    const double at = position(axis, static_cast<double>(step));
    if (at >= from && at <= to && (kept.empty() || at - kept.back() >= gap)) kept.push_back(at);
  }
  return kept;
}

void merge_metric_names(std::vector<std::string>& names, const RunHistory& history) {
  for (std::string& name : history.metric_names()) {
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::pair(name == "loss"                        ? 0
                     : name.starts_with(kValidationPrefix) ? 2
                                                           : 1,
                     std::string_view(name));
  });
}

}  // namespace calotype
