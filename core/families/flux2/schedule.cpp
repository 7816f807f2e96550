#include "core/families/flux2/schedule.h"

#include <cmath>

namespace calotype::flux2 {

double log_shift(int64_t tokens, int64_t steps) {
  const double at_200_steps = 1.6927e-4 * static_cast<double>(tokens) + 0.45666666;
  if (tokens > 4300) return at_200_steps;
  const double at_10_steps = 8.73809524e-5 * static_cast<double>(tokens) + 1.89833333;
  return std::lerp(at_10_steps, at_200_steps, static_cast<double>(steps - 10) / 190);
}

std::vector<double> noise_schedule(int64_t tokens, int64_t steps) {
  const double shift = std::exp(log_shift(tokens, steps));
  std::vector<double> levels(steps + 1);
  for (int64_t step = 0; step < steps; ++step) {
    const double even = 1 - static_cast<double>(step) / static_cast<double>(steps);
    levels[step] = shift * even / (1 + (shift - 1) * even);
  }
  return levels;
}

}  // namespace calotype::flux2
