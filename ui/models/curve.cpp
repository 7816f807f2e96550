#include "ui/models/curve.h"

#include <algorithm>
#include <cmath>

namespace calotype::ui {

Curve thinned(const Curve& curve, double from, double to, int columns) {
  auto at = std::ranges::lower_bound(curve, from, {}, &CurvePoint::step);
  const auto end = std::ranges::upper_bound(at, curve.end(), to, {}, &CurvePoint::step);
  const double width = (to - from) / std::max(columns, 1);
  Curve kept;
  if (at != curve.begin()) kept.push_back(*(at - 1));
  while (at != end) {
    const auto next = std::ranges::lower_bound(at + 1, end, at->step + width, {}, &CurvePoint::step);
    const auto [lowest, highest] = std::ranges::minmax_element(at, next, {}, &CurvePoint::value);
    kept.push_back(*std::min(lowest, highest));
    if (lowest != highest) kept.push_back(*std::max(lowest, highest));
    at = next;
  }
  if (end != curve.end()) kept.push_back(*end);
  return kept;
}

std::optional<size_t> nearestPoint(const Curve& curve, double step) {
  if (curve.empty()) return std::nullopt;
  auto at = std::ranges::lower_bound(curve, step, {}, &CurvePoint::step);
  if (at == curve.end() || (at != curve.begin() && step - (at - 1)->step < at->step - step)) --at;
  return at - curve.begin();
}

std::pair<double, double> valueRange(const std::vector<Curve>& curves, double mostExcess) {
  std::vector<double> values;
  for (const Curve& curve : curves) {
    for (const CurvePoint& point : curve) values.push_back(point.value);
  }
  if (values.empty()) return {1, 1};
  std::ranges::sort(values);
  const double limit = mostExcess * values[values.size() * 95 / 100];
  return {values.front(), limit > 0 ? std::min(values.back(), limit) : values.back()};
}

void SmoothedCurve::restart(double weight, Mean mean) {
  points_.clear();
  mean_ = weight > 0 ? mean : Mean::Arithmetic;
  weight_ = weight;
  sum_ = mass_ = 0;
}

void SmoothedCurve::extend(const Curve& raw) {
  for (size_t i = points_.size(); i < raw.size(); ++i) {
    const bool takesLog = mean_ == Mean::Geometric;
    if (takesLog && raw[i].value <= 0) {
      points_.push_back(raw[i]);
      continue;
    }
    sum_ = weight_ * sum_ + (takesLog ? std::log(raw[i].value) : raw[i].value);
    mass_ = weight_ * mass_ + 1;
    points_.push_back({raw[i].step, takesLog ? std::exp(sum_ / mass_) : sum_ / mass_});
  }
}

}  // namespace calotype::ui
