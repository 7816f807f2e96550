#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "ui/models/curve.h"
#include "ui/models/run_event.h"

namespace calotype::ui {

struct Metric {
  Curve curve;                   ///< the steps that count
  std::vector<Curve> abandoned;  ///< tails of earlier attempts, each from the last point that counts

  bool isEmpty() const { return curve.empty() && abandoned.empty(); }
};

struct PreviewMark {
  int64_t step = 0;
  int64_t attempt = 0;

  bool operator==(const PreviewMark&) const = default;
};

/// A run's events, arranged for drawing. An attempt that starts from step N abandons all that lies above N.
class RunHistory {
 public:
  void add(const RunEvent& event);

  /// Empty for a name that was never reported.
  const Metric& metric(const std::string& name) const;
  const Metric& validation(const std::string& name) const;
  /// Curves only grow while this stays the same.
  int rewinds() const { return rewinds_; }
  /// The highest step of any attempt.
  int64_t furthestStep() const { return furthestStep_; }

  /// Totals over the last `steps` steps, from clean to pure noise.
  std::vector<LossBin> recentLossByNoise(size_t steps) const;
  /// The same from the first latent frame to the last. Empty unless the run trains on clips.
  std::vector<LossBin> recentLossByFrame(size_t steps) const;
  /// The same by the share of true digits, from none to all: of the network, and of copying its input.
  std::vector<LossBin> recentAccuracyByShare(size_t steps) const;
  std::vector<LossBin> recentCopyingByShare(size_t steps) const;
  const std::vector<PreviewMark>& previews() const { return previews_; }
  /// Step -> why it was skipped.
  const std::map<int64_t, std::string>& skippedSteps() const { return skippedSteps_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// The latest attempt's newest readings, and their step.
  const std::vector<RankReading>& ranks() const { return ranks_; }
  int64_t ranksStep() const { return ranksStep_; }
  /// "bf16 · 4.1M parameters"
  const std::string& description() const { return description_; }

 private:
  using Metrics = std::map<std::string, Metric>;
  using BinsByStep = std::deque<std::pair<int64_t, std::vector<LossBin>>>;

  static void record(Metrics& metrics, const RunEvent& event);
  static void record(BinsByStep& kept, int64_t step, const std::vector<LossBin>& bins);
  static std::vector<LossBin> recentTotals(const BinsByStep& kept, size_t steps);
  void rewindTo(int64_t step);

  Metrics metrics_;
  Metrics validation_;
  BinsByStep noise_;
  BinsByStep latentFrames_;
  BinsByStep accuracyByShare_;
  BinsByStep copyingByShare_;
  std::vector<PreviewMark> previews_;
  std::map<int64_t, std::string> skippedSteps_;
  std::vector<std::string> warnings_;
  std::vector<RankReading> ranks_;
  int64_t ranksStep_ = 0;
  std::string description_;
  int64_t furthestStep_ = 0;
  int rewinds_ = 0;
};

}  // namespace calotype::ui
