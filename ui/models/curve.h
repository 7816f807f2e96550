#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

namespace calotype::ui {

struct CurvePoint {
  double step = 0;
  double value = 0;

  bool operator==(const CurvePoint&) const = default;
};

/// Points in order of step.
using Curve = std::vector<CurvePoint>;

/// The points from step `from` to step `to`, and one more on each side so that a line reaches the edges.
/// Where many fall into one of `columns` equal parts, only its lowest and highest stay: no spike is lost.
Curve thinned(const Curve& curve, double from, double to, int columns);

/// The index of the point nearest to a step. Nothing for an empty curve.
std::optional<size_t> nearestPoint(const Curve& curve, double step);

/// The lowest and highest value, for an axis. The highest is held to `mostExcess` times the 95th percentile,
/// so that one huge spike runs off the plot instead of flattening the rest; 0 holds nothing back.
std::pair<double, double> valueRange(const std::vector<Curve>& curves, double mostExcess);

/// The geometric mean suits values that span orders of magnitude, where one spike would lift the other for
/// long.
enum class Mean { Arithmetic, Geometric };

/// An exponential moving average without start-up bias, of a curve that grows.
class SmoothedCurve {
 public:
  /// `weight` is the share of the average that each point keeps, in [0, 1).
  void restart(double weight, Mean mean = Mean::Arithmetic);
  /// Takes in the points that `raw` has gained since the last call.
  void extend(const Curve& raw);
  const Curve& points() const { return points_; }

 private:
  Curve points_;
  Mean mean_ = Mean::Arithmetic;
  double weight_ = 0;
  double sum_ = 0;
  double mass_ = 0;
};

}  // namespace calotype::ui
