#pragma once

#include <set>

#include "core/base/stopwatch.h"
#include "core/train/crew.h"
#include "core/train/loss_recorder.h"
#include "core/train/steering.h"

namespace calotype {

/// Rank 0, as it carries a loaded job to its end: steps, events, checkpoints, previews and controls. It
/// should be World::busy throughout, since a pause or a slow disk is no hang.
class Trainer {
 public:
  Trainer(Job& job, Reporter& reporter, ImageEncoder encode_image);

  /// Opens the attempt. From here on, whatever happens is recorded in the run.
  void begin();
  /// Records that the run has finished or stopped. A failure is left to the caller, who may start the run
  /// again.
  Verdict run();

 private:
  void train_to_end();
  void train_step();
  void report_changes(const std::vector<SettingChange>& changes);
  void report_step(const Crew::Step& step);
  void report_skip(const Crew::Step& step);
  void report_ranks();
  void report_lost_files(const std::vector<LostFile>& lost, int64_t step);
  bool is_due(int64_t every) const;
  /// False if the weights have diverged. Waits while the disk is full.
  bool save();
  void write_checkpoint();
  void rescue();
  bool preview();
  void edit_previews(const Json& subjects);
  void validate();
  Verdict end(RunState state, const std::string& reason);

  Job& job_;
  Crew crew_;
  Reporter& reporter_;
  const RunFolder& run_;
  ImageEncoder encode_image_;
  Steering steering_;
  LossRecorder losses_;
  CheckpointConfig checkpoint_;
  PreviewConfig preview_;
  ValidationConfig validation_;
  std::optional<int64_t> saved_step_;
  std::optional<Stopwatch> since_ranks_reported_;
  std::set<int64_t> lost_samples_;
};

}  // namespace calotype
