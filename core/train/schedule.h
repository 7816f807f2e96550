#pragma once

#include "core/config/config.h"

namespace calotype {

/// The rate of a step, counted from 1. The last step of warm-up and the one after it have the peak rate, and
/// the decay would reach its floor one step after the run's last, so that no step is wasted.
double learning_rate_at(const OptimizerConfig& config, int64_t step, int64_t total_steps);

}  // namespace calotype
