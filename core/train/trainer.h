#pragma once

#include <functional>
#include <set>

#include "core/train/job.h"
#include "core/train/previews.h"
#include "core/train/steering.h"

namespace calotype {

/// Carries a loaded job to its end: steps, events, checkpoints, previews and controls.
class Trainer {
 public:
  Trainer(Job& job, Reporter& reporter, ImageEncoder encode_image);

  /// Opens the attempt. From here on, whatever happens is recorded in the run.
  void begin();
  /// Returns finished, stopped or failed.
  RunState run();

 private:
  RunState train_to_end();
  void train_step(Loader& loader);
  void report_step(const StepData& data, const StepResult& result, double rate, double seconds);
  void report_skip(const StepData& data, const StepResult& result);
  void report_lost_files(const std::vector<LostFile>& lost);
  bool is_due(int64_t every) const;
  /// False if the weights have diverged. Waits while the disk is full.
  bool save();
  void write_checkpoint();
  void rescue();
  bool preview();
  void validate();
  RunState end(RunState state, const std::string& reason);

  Job& job_;
  Reporter& reporter_;
  const RunFolder& run_;
  ImageEncoder encode_image_;
  Steering steering_;
  OptimizerConfig optimizer_;
  CheckpointConfig checkpoint_;
  PreviewConfig preview_;
  ValidationConfig validation_;
  ValidationSet held_out_;
  SeededDraws draws_;
  std::optional<int64_t> saved_step_;
  std::set<int64_t> lost_samples_;
};

}  // namespace calotype
