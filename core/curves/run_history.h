#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/curves/curve.h"
#include "core/curves/event_batch.h"

namespace calotype {

struct MetricHistory {
  StepSeries curve;                   ///< the steps that count
  std::vector<StepSeries> abandoned;  ///< tails of earlier attempts, each from the last point that counts

  bool empty() const { return curve.empty() && abandoned.empty(); }
};

struct PreviewMark {
  int64_t step = 0;
  int64_t attempt = 0;
  int64_t redraws = 0;  ///< of this step, as when the prompts are edited

  bool operator==(const PreviewMark&) const = default;
};

/// What a curve is drawn against. Time is in seconds of training: without pauses, the gaps between attempts
/// and the steps that were abandoned.
enum class CurveAxis { Step, Time, Samples };

/// Before the name of a validation's metric, among those of steps.
inline constexpr std::string_view kValidationPrefix = "validation/";

/// A run's events, arranged for drawing. An attempt that starts from step N abandons all that lies above N.
class RunHistory {
 public:
  void add(const EventBatch& batch);

  /// Empty for a name that was never reported.
  const MetricHistory& metric(const std::string& name) const;
  const MetricHistory& validation(const std::string& name) const;
  /// Those of steps, and then those of validations behind kValidationPrefix. metric() takes both.
  std::vector<std::string> metric_names() const;
  /// Curves only grow while this stays the same.
  int rewinds() const { return rewinds_; }
  /// The highest step of any attempt.
  int64_t furthest_step() const { return furthest_step_; }
  /// The highest that counts.
  int64_t last_step() const;

  /// Where a step lies on an axis.
  double position(CurveAxis axis, double step) const;
  /// The first step at or past a position, or else the last.
  double step_at(CurveAxis axis, double position) const;
  /// One of this run's series between two positions, thinned to `columns`, with positions in place of steps.
  Curve thinned(const StepSeries& series, CurveAxis axis, double from, double to, int columns) const;
  /// The positions of those of `steps` that are in a range, without any that would crowd in more than `most`.
  std::vector<double> spaced(const std::vector<int64_t>& steps, CurveAxis axis, double from, double to,
                             int most) const;

  /// Totals over the last `steps` steps. Empty unless the run reports them.
  std::vector<LossBin> recent(BinKind kind, size_t steps) const { return recent_[kind].totals(steps); }
  const NoiseMap& noise_map() const { return noise_map_; }
  const std::vector<PreviewMark>& previews() const { return previews_; }
  /// The steps that were saved, whether or not they are still kept.
  const std::vector<int64_t>& checkpoints() const { return checkpoints_; }
  /// The steps that a later attempt started from.
  const std::vector<int64_t>& resumes() const { return resumes_; }
  /// Step -> why it was skipped.
  const std::map<int64_t, std::string>& skipped_steps() const { return skipped_steps_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// The latest attempt's newest readings, and their step.
  const std::vector<RankReading>& ranks() const { return ranks_; }
  int64_t ranks_step() const { return ranks_step_; }
  /// "bf16 · 4.1M parameters"
  const std::string& description() const { return description_; }

 private:
  void add_rows(const EventBatch& batch, size_t first, size_t end);
  void add_other(const RunEvent& event);
  void rewind_to(int64_t step);
  const StepSeries& scale_of(CurveAxis axis) const { return axis == CurveAxis::Time ? seconds_ : samples_; }

  std::map<std::string, MetricHistory> metrics_;
  std::map<std::string, MetricHistory> validation_;
  StepSeries seconds_;
  StepSeries samples_;
  std::optional<double> clock_;  ///< the time that the next step is counted from
  std::array<RecentBins, kBinKinds> recent_;
  NoiseMap noise_map_;
  std::vector<PreviewMark> previews_;
  std::vector<int64_t> checkpoints_;
  std::vector<int64_t> resumes_;
  std::map<int64_t, std::string> skipped_steps_;
  std::vector<std::string> warnings_;
  std::vector<RankReading> ranks_;
  int64_t ranks_step_ = 0;
  std::string description_;
  int64_t furthest_step_ = 0;
  int rewinds_ = 0;
};

/// Adds a run's metric names to `names`, which ends up with the loss first and the validations last.
void merge_metric_names(std::vector<std::string>& names, const RunHistory& history);

}  // namespace calotype
