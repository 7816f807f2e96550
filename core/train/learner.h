#pragma once

#include <functional>

#include "core/train/model.h"
#include "core/train/moving_average.h"
#include "core/train/optimizer.h"
#include "core/train/state_files.h"

namespace calotype {

/// Of the batches of all ranks.
struct StepResult {
  std::map<std::string, double> metrics;  ///< "loss", the method's terms and, in training, "grad_norm"
  int64_t weight = 0;                     ///< see TrainingMethod::weight_of
  std::vector<float> noise_levels;        ///< for each example, rank after rank
  std::vector<float> example_losses;
  std::map<std::string, std::vector<double>> series;  ///< NaN where nothing counted
  std::map<std::string, double> partial_weights;      ///< of the metrics that only some examples have
  std::string fault;                 ///< why the step was skipped; empty if the weights were updated
  std::vector<std::string> samples;  ///< the examples' names, only after a fault
};

/// Turns batches into better weights: accumulation, clipping, an optimiser and an average for each trained
/// part. Whatever is not const is collective, and every rank brings equally many batches.
class Learner {
 public:
  /// The model's trained parts and those that follow them must have their weights.
  Learner(Model& model, std::unique_ptr<TrainingMethod> method, const OptimizerConfig& optimizer,
          const EmaConfig& ema);

  /// One optimiser step. If the loss or the gradient is not finite, nothing changes.
  StepResult train(const std::vector<Batch>& batches, int64_t step, double rate, const Draws& draws);
  /// The same losses, without gradients.
  StepResult measure(const std::vector<Batch>& batches, int64_t step, const Draws& draws);

  /// Whether the state is worth saving: all of it is finite, and so is its loss on the last batch that
  /// trained. That second test tells a diverged model, whose weights are huge but finite, from a bad sample.
  bool is_sound();

  const TrainingMethod& method() const { return *method_; }
  bool has_averages() const;
  /// Runs `action` with the averaged weights in place of the live ones. Collective only if the model is
  /// split.
  void with_averages(const std::function<void()>& action);

  /// Weights, optimisers, averages and the parts that follow others.
  std::vector<StateFile> state_files() const;
  /// From rank 0's checkpoint. An average or a follower that it lacks starts from the weights. Returns the
  /// roles of such followers.
  std::vector<std::string> restore(const fs::path& checkpoint);

 private:
  struct TrainedPart {
    std::shared_ptr<Shards> shards;
    std::unique_ptr<Optimizer> optimizer;
    std::optional<MovingAverage> average;
    TextMap metadata;
    std::shared_ptr<std::function<Tensors()>> companions;
    double rate_factor = 1;
  };

  struct Follower {
    std::shared_ptr<Shards> shards;
    std::string followed;
    TextMap metadata;
  };

  /// Moves it towards the part that it follows.
  void advance(const Follower& follower, double decay);
  static StateFile weights_file(const std::string& role, const std::shared_ptr<Shards>& shards,
                                TextMap metadata);
  /// The batches as the method can take them, and stand-ins to make up the number of the rank with the most.
  std::vector<Batch> passes_of(const std::vector<Batch>& batches, int64_t step, const Draws& draws,
                               int64_t& total_weight);
  /// Weights, optimiser, and the average if there is one.
  static std::vector<StateFile> files_of(const std::string& role, const TrainedPart& part);
  StepRecord run_method(const std::vector<Batch>& batches, int64_t step, const Draws& draws);
  StepResult sum_over_ranks(const StepRecord& record);
  std::vector<std::string> names_in(const std::vector<Batch>& batches);

  Container& model_;
  Compute compute_;
  TokenSplit split_;
  World& world_;
  std::unique_ptr<TrainingMethod> method_;
  std::map<std::string, TrainedPart> parts_;
  std::map<std::string, Follower> followers_;
  std::vector<Batch> last_good_batch_;
  int64_t last_good_step_ = 0;
  bool is_mid_update_ = false;
};

}  // namespace calotype
