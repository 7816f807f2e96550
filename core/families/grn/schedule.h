#pragma once

#include <optional>
#include <vector>

#include "core/config/config.h"
#include "core/families/grn/spec.h"

namespace calotype::grn {

/// Where the two networks' samplers differ.
struct Manner {
  /// The class network ends with all digits kept. The text network is told the share that was really kept,
  /// reaches its ceiling a step early, and its result is its last guess.
  bool ends_on_guess = false;
  double ceiling = 1;
  double clean_margin = 0;  ///< a step that begins this near a share of 1 is the last

  static Manner of(const TextArchitecture& architecture);
};

/// The constants of the entropy-guided schedule: slope * entropy + offset steps follow the warm-up.
struct EntropyRule {
  double slope = 0;
  double offset = 0;
};

/// What each step of one sample keeps, and how it draws.
class Schedule {
 public:
  Schedule(const SampleConfig& config, SamplerOptions options, Manner manner);

  /// In all. It may fall when the entropy has been measured.
  int64_t steps() const { return remaining_ ? options_.entropy_warmup + *remaining_ : config_.steps; }
  bool measures_entropy_at(int64_t step) const;
  /// The rule that spreads these entropies, but for the outer twentieths, over the steps that are allowed.
  EntropyRule fit(std::vector<double> entropies) const;
  void follow(const EntropyRule& rule, double entropy);

  /// The chance that a guessed digit is kept after a step.
  double share_after(int64_t step) const;
  double guidance_at(double share) const;
  double temperature() const;

 private:
  /// Of the steps after the warm-up.
  double fewest() const;
  double most() const { return static_cast<double>(config_.steps - options_.entropy_warmup); }

  SampleConfig config_;
  SamplerOptions options_;
  Manner manner_;
  std::optional<int64_t> remaining_;  // S
};

}  // namespace calotype::grn
