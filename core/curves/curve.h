#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace calotype {

struct CurvePoint {
  double step = 0;
  double value = 0;

  bool operator==(const CurvePoint&) const = default;
};

/// A few points in order of step, as they are drawn.
using Curve = std::vector<CurvePoint>;

/// The lowest and highest value, for an axis. The highest is held to `most_excess` times the 95th percentile,
/// so that one huge spike runs off the plot instead of flattening the rest; 0 holds nothing back.
std::pair<double, double> value_range(const std::vector<Curve>& curves, double most_excess);

/// The `columns` + 1 edges of equal parts.
std::vector<double> even_edges(double from, double to, int columns);

/// A value at each of any number of rising steps. It grows without copying, and keeps a pyramid of lowest and
/// highest values, so that thinning costs by the pixel and not by the step.
class StepSeries {
 public:
  static constexpr int64_t kHighestStep = std::numeric_limits<uint32_t>::max();

  size_t size() const { return steps_.size(); }
  bool empty() const { return steps_.empty(); }
  CurvePoint operator[](size_t index) const;
  CurvePoint back() const { return (*this)[size() - 1]; }
  Curve points() const;

  /// Does nothing unless the step is above the last.
  void add(int64_t step, double value);
  /// Removes the points above a step. Returns them, behind the last that stays; or nothing if none went.
  StepSeries cut_above(int64_t step);

  /// The index of the first point at or above a step, or size().
  size_t first_from(double step) const;
  /// The same by value, of a series whose values never fall.
  size_t first_reaching(double value) const;
  /// The index of the point nearest to a step. Nothing for an empty series.
  std::optional<size_t> nearest(double step) const;
  /// The points from the first of `edges` to the last, and one more on each side so that a line reaches them.
  /// Of those between two edges only the lowest and highest stay: no spike is lost.
  Curve thinned(const std::vector<double>& edges) const;

 private:
  struct Extremes {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();
    uint32_t low_at = 0;
    uint32_t high_at = 0;

    void take(const Extremes& other);
  };

  /// Level 0 is the points themselves.
  void take_nodes(Extremes& extremes, size_t level, size_t first, size_t end) const;
  Extremes extremes_of(size_t first, size_t end) const;
  void raise_pyramid();

  std::deque<uint32_t> steps_;
  std::deque<double> values_;
  std::vector<std::vector<Extremes>> pyramid_;  ///< each node covers a full group of the level below
};

/// The geometric mean suits values that span orders of magnitude, where one spike would lift the other for
/// long.
enum class MeanKind { Arithmetic, Geometric };

/// An exponential moving average without start-up bias, of a series that grows.
class SmoothedSeries {
 public:
  /// `weight` is the share of the average that each point keeps, in [0, 1).
  explicit SmoothedSeries(double weight = 0, MeanKind mean = MeanKind::Arithmetic);

  /// Takes in the points that `raw` has gained: of a great many only the next, so that a call stays short.
  void extend(const StepSeries& raw);
  const StepSeries& series() const { return series_; }

 private:
  StepSeries series_;
  bool takes_log_;
  double weight_;
  double sum_ = 0;
  double mass_ = 0;
};

}  // namespace calotype
