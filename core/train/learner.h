#pragma once

#include <functional>

#include "core/run/checkpoint_index.h"
#include "core/train/adamw.h"
#include "core/train/model.h"
#include "core/train/moving_average.h"

namespace calotype {

struct StepResult {
  std::map<std::string, double> metrics;  ///< "loss", the method's terms and, in training, "grad_norm"
  std::vector<float> noise_levels;        ///< for each example, in order
  std::vector<float> example_losses;
  std::string fault;  ///< why the step was skipped; empty if the weights were updated
};

/// Turns batches into better weights: accumulation, clipping, an optimiser and an average for each trained
/// part.
class Learner {
 public:
  /// The model's trained parts must have their weights.
  Learner(Model& model, std::unique_ptr<TrainingMethod> method, const OptimizerConfig& optimizer,
          const EmaConfig& ema);

  /// One optimiser step. If the loss or the gradient is not finite, nothing changes.
  StepResult train(const std::vector<Batch>& batches, int64_t step, double rate, const Draws& draws);
  /// The same losses, without gradients.
  StepResult measure(const std::vector<Batch>& batches, int64_t step, const Draws& draws);

  int64_t weight_of(const Batch& batch) const { return method_->weight_of(batch); }

  /// Whether the state is worth saving: all of it is finite, and so is its loss on the last batch that
  /// trained. That second test tells a diverged model, whose weights are huge but finite, from a bad sample.
  bool is_sound();

  bool has_averages() const;
  /// Runs `action` with the averaged weights in place of the live ones.
  void with_averages(const std::function<void()>& action);

  uint64_t state_bytes() const;
  void save(const CheckpointFolder& checkpoint) const;
  /// Restores optimisers and averages. An average that the checkpoint lacks starts from the weights.
  void restore(const CheckpointFolder& checkpoint);

 private:
  struct TrainedPart {
    std::shared_ptr<Module> module;
    AdamW optimizer;
    std::optional<MovingAverage> average;

    Tensors tensors() const;
  };

  StepRecord run_method(const std::vector<Batch>& batches, int64_t step, const Draws& draws);

  Compute compute_;
  std::unique_ptr<TrainingMethod> method_;
  std::map<std::string, TrainedPart> parts_;
  std::vector<Batch> last_good_batch_;
  int64_t last_good_step_ = 0;
  bool is_mid_update_ = false;
};

}  // namespace calotype
