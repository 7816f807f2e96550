#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace calotype::ui {

/// Samples' losses in one bin of noise level.
struct NoiseBin {
  double sum = 0;
  double count = 0;
};

/// What the studio uses of an event (docs/run-folder.md). It is made off the GUI thread.
struct RunEvent {
  enum class Kind { Start, Step, Validation, SkippedStep, Preview, Warning };

  Kind kind = Kind::Step;
  int64_t step = 0;
  int64_t attempt = 0;
  std::vector<std::pair<std::string, double>> metrics;  ///< the finite ones
  std::vector<NoiseBin> noise;
  std::string text;  ///< the warning, why a step was skipped, or what a start trains

  /// Nothing for a type that is not shown, or an event that lacks what its type promises.
  static std::optional<RunEvent> from(const Json& event);
};

}  // namespace calotype::ui
