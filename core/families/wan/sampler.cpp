#include "core/families/wan/sampler.h"

#include <c10/util/ScopeExit.h>

#include <cmath>

#include "core/families/wan/flow_table.h"
#include "core/train/flow_shift.h"

namespace calotype::wan {
namespace {

constexpr double kFullNoise = 1000;
constexpr double kLeastLevel = 1 / kFullNoise;

NoiseGrid table_grid(int64_t steps, double shift) {
  const FlowTable table({.shift = shift}, steps);
  const auto* timesteps = table.timesteps().const_data_ptr<float>();
  return {table.path(), {timesteps, timesteps + steps}};
}

}  // namespace

NoiseGrid noise_grid(const std::string& solver, int64_t steps, double shift) {
  if (solver == "euler_table") return table_grid(steps, shift);
  NoiseGrid grid;
  const auto count = static_cast<double>(steps);
  for (int64_t step = 0; step < steps; ++step) {
    const auto done = static_cast<double>(step);
    double level = 0;
    if (solver == "euler") {  // diffusers shifts its lowest level twice
      level =
          flow_shift(std::lerp(1.0, flow_shift(kLeastLevel, shift), done / std::max(1.0, count - 1)), shift);
    } else if (solver == "unipc_native") {
      level = flow_shift((1 - kLeastLevel) * (1 - done / count), shift);
    } else {  // kept below 1, where the log ratio is infinite
      level = flow_shift(1 - (1 - kLeastLevel) * done / count, shift) - (step == 0 ? 1e-6 : 0);
    }
    grid.timesteps.push_back(solver == "euler" ? kFullNoise * level : std::floor(kFullNoise * level));
    grid.levels.push_back(static_cast<float>(level));
  }
  grid.levels.push_back(0);
  return grid;
}

Solver::Solver(const std::string& name, std::vector<double> levels)
    : is_euler_(name.starts_with("euler")), levels_(std::move(levels)) {}

double Solver::log_ratio(size_t step) const {
  return std::log((1 - levels_[step]) / levels_[step]);
}

// (1 - s')(1 - e^-h) = 1 - s' / s
Tensor Solver::carry(size_t from, const Tensor& state, const Tensor& clean) const {
  return at::lerp(clean, state, levels_[from + 1] / levels_[from]);
}

/// The last step again, now that the estimate at its end is known.
Tensor Solver::corrected(const Tensor& estimate) const {
  const Tensor change = estimate - last_estimate_;
  if (step_ == 1) return carry(0, last_state_, last_estimate_ + change / 2);
  const double h = log_ratio(step_) - log_ratio(step_ - 1);
  const double r = (log_ratio(step_ - 2) - log_ratio(step_ - 1)) / h;
  const double e = std::expm1(-h);
  const double p = -e / h - 1;
  const double first_moment = p / e;
  const double second_moment = 2 * (-p / h - 0.5) / e;
  const double older_weight = (first_moment - second_moment) / (1 - r);
  return carry(step_ - 1, last_state_,
               last_estimate_ + older_weight / r * (older_estimate_ - last_estimate_) +
                   (first_moment - older_weight) * change);
}

Tensor Solver::advance(const Tensor& state, const Tensor& velocity) {
  const auto next_step = c10::make_scope_exit([&] { ++step_; });
  if (is_euler_) return state + (levels_[step_ + 1] - levels_[step_]) * velocity;
  Tensor estimate = state - levels_[step_] * velocity;
  if (step_ + 2 == levels_.size()) return estimate;
  last_state_ = step_ == 0 ? state : corrected(estimate);
  older_estimate_ = std::exchange(last_estimate_, estimate);
  if (step_ == 0) return carry(0, state, estimate);
  const double slope =
      (log_ratio(step_ + 1) - log_ratio(step_)) / (2 * (log_ratio(step_ - 1) - log_ratio(step_)));
  return carry(step_, last_state_, estimate + slope * (older_estimate_ - estimate));
}

}  // namespace calotype::wan
