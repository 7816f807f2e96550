#pragma once

#include <functional>

#include "core/train/adamw.h"
#include "core/train/model.h"
#include "core/train/moving_average.h"
#include "core/train/state_files.h"

namespace calotype {

/// Of the batches of all ranks.
struct StepResult {
  std::map<std::string, double> metrics;  ///< "loss", the method's terms and, in training, "grad_norm"
  int64_t weight = 0;                     ///< see TrainingMethod::weight_of
  std::vector<float> noise_levels;        ///< for each example, rank after rank
  std::vector<float> example_losses;
  std::string fault;                 ///< why the step was skipped; empty if the weights were updated
  std::vector<std::string> samples;  ///< the examples' names, only after a fault
};

/// Turns batches into better weights: accumulation, clipping, an optimiser and an average for each trained
/// part. Whatever is not const is collective, and every rank brings equally many batches.
class Learner {
 public:
  /// The model's trained parts must have their weights.
  Learner(Model& model, std::unique_ptr<TrainingMethod> method, const OptimizerConfig& optimizer,
          const EmaConfig& ema);

  /// One optimiser step. If the loss or the gradient is not finite, nothing changes.
  StepResult train(const std::vector<Batch>& batches, int64_t step, double rate, const Draws& draws);
  /// The same losses, without gradients.
  StepResult measure(const std::vector<Batch>& batches, int64_t step, const Draws& draws);

  /// Whether the state is worth saving: all of it is finite, and so is its loss on the last batch that
  /// trained. That second test tells a diverged model, whose weights are huge but finite, from a bad sample.
  bool is_sound();

  /// Whether the trained parts can only be run by all ranks together.
  bool is_split() const;
  bool has_averages() const;
  /// Runs `action` with the averaged weights in place of the live ones. Collective only if is_split().
  void with_averages(const std::function<void()>& action);

  /// Weights, optimisers and averages.
  std::vector<StateFile> state_files() const;
  /// From rank 0's checkpoint. An average that it lacks starts from the weights.
  void restore(const fs::path& checkpoint);

 private:
  struct TrainedPart {
    std::shared_ptr<Shards> shards;
    AdamW optimizer;
    std::optional<MovingAverage> average;
  };

  /// Weights, optimiser, and the average if there is one.
  static std::vector<StateFile> files_of(const std::string& role, const TrainedPart& part);
  StepRecord run_method(const std::vector<Batch>& batches, int64_t step, const Draws& draws);
  StepResult sum_over_ranks(const StepRecord& record, int64_t norm_holders);
  std::vector<std::string> names_in(const std::vector<Batch>& batches);

  Compute compute_;
  World& world_;
  std::unique_ptr<TrainingMethod> method_;
  std::map<std::string, TrainedPart> parts_;
  std::vector<Batch> last_good_batch_;
  int64_t last_good_step_ = 0;
  bool is_mid_update_ = false;
};

}  // namespace calotype
