#include "core/families/grn/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/train/flow_shift.h"

namespace calotype::grn {

Manner Manner::of(const TextArchitecture& architecture) {
  return architecture.is_prefix() ? Manner{true, 0.999, 1e-6} : Manner{true, 0.95, 0.02};
}

Schedule::Schedule(const SampleConfig& config, SamplerOptions options, Manner manner)
    : config_(config), options_(std::move(options)), manner_(manner) {}

bool Schedule::measures_entropy_at(int64_t step) const {
  return options_.schedule == "entropy" && step == options_.entropy_warmup;
}

double Schedule::fewest() const {
  return std::clamp(static_cast<double>(options_.min_steps - options_.entropy_warmup), 1.0, most());
}

EntropyRule Schedule::fit(std::vector<double> entropies) const {
  constexpr double kLeastSpread = 1e-4;
  std::erase_if(entropies, [](double entropy) { return !std::isfinite(entropy); });
  std::ranges::sort(entropies);
  const size_t outer = entropies.size() / 20;
  const double spread = entropies.empty() ? 0 : entropies[entropies.size() - 1 - outer] - entropies[outer];
  if (spread < kLeastSpread) return {0, most()};
  // Rounded, so that the printed constants give the same samples.
  const double slope = std::round((most() - fewest()) / spread);
  return {slope, std::round(fewest() - slope * entropies[outer])};
}

void Schedule::follow(const EntropyRule& rule, double entropy) {
  remaining_ = std::lrint(std::fmax(fewest(), std::fmin(rule.slope * entropy + rule.offset, most())));
}

double Schedule::share_after(int64_t step) const {
  const auto steps = static_cast<double>(config_.steps);
  auto done = static_cast<double>(step + 1);
  if (remaining_) {  // the rest of the way, in longer strides
    const auto warmup = static_cast<double>(options_.entropy_warmup);
    done = warmup + (done - warmup) * most() / static_cast<double>(*remaining_);
  }
  double time = std::min(1.0, done / (manner_.ends_on_guess ? std::max(1.0, steps - 1) : steps));
  if (options_.shift != 1) time = 1 - flow_shift(1 - time, options_.shift);
  // `entropy` hastens the network's usual schedule.
  const bool is_cosine =
      options_.schedule == "cosine" || (options_.schedule == "entropy" && manner_.ends_on_guess);
  return manner_.ceiling * (is_cosine ? 1 - std::cos(std::numbers::pi / 2 * time) : time);
}

double Schedule::guidance_at(double share) const {
  const double low = options_.guidance_low;
  if (low < 0) return 1 + config_.guidance * (1 - std::cos(std::numbers::pi * std::pow(share, -low))) / 2;
  const bool is_guided =
      (low == 0 || share > low) && (options_.guidance_high == 1 || share < options_.guidance_high);
  return is_guided ? config_.guidance : 1;
}

double Schedule::temperature() const {
  return options_.temperature *
         (remaining_ ? std::clamp(static_cast<double>(*remaining_ + 10) / 40, 0.5, 1.0) : 1);
}

}  // namespace calotype::grn
