#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace calotype::ui {

/// The losses in one bin of noise level or of one latent frame, or the accuracies in one bin of share.
struct LossBin {
  double sum = 0;
  double count = 0;
};

/// How one rank has fared lately.
struct RankReading {
  int rank = 0;
  std::string host;
  std::string device;
  std::optional<double> samplesPerSecond;
  std::optional<double> stepSeconds;
  std::optional<double> waitSeconds;  ///< of a step, for the other ranks
  std::optional<double> memoryBytes;
  std::optional<double> gpuUse;
};

/// What the studio uses of an event (docs/run-folder.md). It is made off the GUI thread.
struct RunEvent {
  enum class Kind { Start, Step, Validation, SkippedStep, Preview, Warning, Ranks };

  Kind kind = Kind::Step;
  int64_t step = 0;
  int64_t attempt = 0;
  std::vector<std::pair<std::string, double>> metrics;  ///< the finite ones
  std::vector<LossBin> noise;
  std::vector<LossBin> latentFrames;
  std::vector<LossBin> accuracyByShare;
  std::vector<LossBin> copyingByShare;
  std::vector<RankReading> ranks;
  std::string text;  ///< the warning, why a step was skipped, or what a start trains

  /// Nothing for a type that is not shown, or an event that lacks what its type promises.
  static std::optional<RunEvent> from(const Json& event);
};

}  // namespace calotype::ui
