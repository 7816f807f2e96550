#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/curves/loss_bins.h"

namespace calotype {

/// How one rank has fared lately.
struct RankReading {
  int rank = 0;
  std::string host;
  std::string device;
  std::optional<double> samples_per_second;
  std::optional<double> step_seconds;
  std::optional<double> wait_seconds;  ///< of a step, for the other ranks
  std::optional<double> memory_bytes;
  std::optional<double> gpu_use;

  bool operator==(const RankReading&) const = default;
};

/// The lists of bins that a step may report. Shares are those of true digits, from none to all.
enum BinKind : size_t { kLossByNoise, kLossByFrame, kAccuracyByShare, kCopyingByShare, kBinKinds };

/// What curves and the monitor use of an event (docs/run-folder.md).
struct RunEvent {
  enum class Kind { Start, Step, Validation, SkippedStep, Preview, Checkpoint, Wake, Warning, Ranks };

  Kind kind = Kind::Step;
  int64_t step = 0;
  int64_t attempt = 0;
  double time = 0;
  double samples_seen = 0;
  std::vector<std::pair<std::string, double>> metrics;  ///< the finite ones, by name
  std::array<std::vector<LossBin>, kBinKinds> bins;
  std::vector<RankReading> ranks;
  std::string text;  ///< the warning, why a step was skipped, or what a start trains

  /// Nothing for a line that is no event, a type that is not shown, or one that lacks what its type promises.
  static std::optional<RunEvent> parse(std::string_view line);
  bool operator==(const RunEvent&) const = default;
};

}  // namespace calotype
