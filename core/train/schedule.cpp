#include "core/train/schedule.h"

#include <cmath>
#include <numbers>

namespace calotype {

double learning_rate_at(const OptimizerConfig& config, int64_t step, int64_t total_steps) {
  const auto ratio = [](int64_t a, int64_t b) { return static_cast<double>(a) / static_cast<double>(b); };
  if (step <= config.warmup_steps)
    return config.learning_rate *
           (config.warmup_fraction + (1 - config.warmup_fraction) * ratio(step, config.warmup_steps));
  if (config.schedule == "constant") return config.learning_rate;
  const double progress = ratio(step - 1 - config.warmup_steps, total_steps - config.warmup_steps);
  const double left =
      config.schedule == "linear" ? 1 - progress : (1 + std::cos(std::numbers::pi * progress)) / 2;
  return config.learning_rate * std::lerp(config.final_fraction, 1.0, left);
}

}  // namespace calotype
