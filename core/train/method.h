#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/json.h"
#include "core/data/batch.h"
#include "core/nn/block_runner.h"
#include "core/train/container.h"

namespace calotype {

/// Names one batch's draws. Example i of the batch stands at first_position + i among its step's.
struct DrawKey {
  std::string_view purpose;
  int64_t step = 0;
  int64_t first_position = 0;
};

/// Where a method's random numbers come from. They are fp32, on the CPU.
class Draws {
 public:
  virtual ~Draws() = default;
  /// counts[i] standard normal values for example i, end to end.
  virtual Tensor normal(const DrawKey& key, const std::vector<int64_t>& counts) const = 0;
  /// One value in [0, 1) for each example.
  virtual Tensor uniform(const DrawKey& key, int64_t examples) const = 0;
  /// counts[i] values in [0, 1) for example i, end to end. Only methods on digits ask for them.
  virtual Tensor uniforms(const DrawKey& key, const std::vector<int64_t>& counts) const;
};

/// Each example's draws depend only on the seed, the purpose, the step and its position.
class SeededDraws : public Draws {
 public:
  /// `lag` is added to every step, so that one that is repeated draws anew.
  explicit SeededDraws(int64_t seed, int64_t lag = 0) : seed_(seed), lag_(lag) {}
  Tensor normal(const DrawKey& key, const std::vector<int64_t>& counts) const override;
  Tensor uniform(const DrawKey& key, int64_t examples) const override;
  Tensor uniforms(const DrawKey& key, const std::vector<int64_t>& counts) const override;

 private:
  int64_t seed_;
  int64_t lag_;
};

/// What the batches of one step have reported, still on the device.
struct StepRecord {
  std::map<std::string, Tensor> metrics;  ///< scalars, with "loss"
  int64_t weight = 0;                     ///< of the step's batches on all ranks
  Tensors noise_levels;                   ///< [B] for each batch
  Tensors example_losses;
  std::map<std::string, Tensors> series;         ///< [2, n] for each batch: sums, and what each is a sum of
  std::map<std::string, Tensors> partial_means;  ///< the same, with n = 1
};

/// A method's view of the trainer while it works on one batch.
class StepContext {
 public:
  /// `share` is the batch's part of its step's loss.
  StepContext(const Batch& batch, int64_t step, double share, const Draws& draws, Pass pass,
              StepRecord& record);

  int64_t step() const { return step_; }
  Pass& pass() { return pass_; }
  /// On the pass's device. See Draws.
  Tensor normal(std::string_view purpose, const std::vector<int64_t>& counts) const;
  Tensor uniform(std::string_view purpose) const;
  Tensor uniform_on_host(std::string_view purpose) const;
  Tensor uniforms(std::string_view purpose, const std::vector<int64_t>& counts) const;

  /// Adds a term to the loss and, unless the trainer is only measuring, back-propagates it.
  void backward(const Tensor& loss);
  /// A mean over the batch, to be averaged over the step as the loss is.
  void report(const std::string& metric, const Tensor& value);
  /// A metric of only some examples: the step's sum of `sum` over that of `weight`. Both are scalars.
  void report_partial(const std::string& metric, const Tensor& sum, const Tensor& weight);
  /// Both [B].
  void report_examples(const Tensor& noise_levels, const Tensor& losses);
  /// A curve for the step's event, whose entry i is the sum of `sums[i]` over that of `counts[i]`. Batches
  /// may give different lengths.
  void report_series(const std::string& name, const Tensor& sums, const Tensor& counts);

 private:
  const Batch& batch_;
  int64_t step_;
  double share_;
  const Draws& draws_;
  Pass pass_;
  StepRecord& record_;
};

/// One of the examples' tensors, which must be of one shape. -> [B, ...]
Tensor stacked(const Batch& batch, Tensor Example::* member, at::Device device);
/// [B, h, w]; undefined if no example has a mask.
Tensor loss_masks(const Batch& batch, at::Device device);

/// One of several ways in which a preview draws each of its pictures, side by side and from the same noise.
struct PreviewColumn {
  std::string title;
  Json options;  ///< in place of those of the `sample` section
  bool by_teacher = false;
  bool is_traced = false;  ///< whether its trajectories are kept. Only one column's can be.
};

/// A family's mathematics: batch in, losses out. Optimisers, accumulation, clipping and saving are the
/// trainer's.
class TrainingMethod {
 public:
  virtual ~TrainingMethod() = default;

  /// Whether a step updates a trained part. It depends on the step alone, so resuming is exact.
  virtual bool trains(const std::string& /*role*/, int64_t /*step*/) const { return true; }
  /// Whether it takes up a skipped step again, on the next batch. Its steps then lag behind the run's.
  virtual bool repeats_skipped_steps() const { return false; }
  /// A trained part's learning rate, as a multiple of the run's.
  virtual double rate_factor(const std::string& /*role*/) const { return 1; }
  /// Whether each trained part's gradient is clipped by its own norm, as that of adversaries is.
  virtual bool clips_parts_apart() const { return false; }
  /// The share of itself that a part which follows another keeps, after a step.
  virtual double follower_decay(int64_t /*step*/) const { return 1; }
  /// Whether neighbouring examples can go through the network together. If not, their batch is cut there.
  virtual bool can_share_pass(const Example& /*first*/, const Example& /*second*/) const { return true; }
  /// The prompts that it will have encoded, for these captions.
  virtual std::vector<std::string> prompts_for(std::vector<std::string> captions) const { return captions; }
  /// If it has a teacher that draws from a reference picture, what that is told for a caption.
  virtual std::optional<std::string> teacher_prompt(const std::string& /*caption*/) const {
    return std::nullopt;
  }
  /// None, if each picture is drawn once.
  virtual std::vector<PreviewColumn> preview_columns() const { return {}; }
  /// Above 0, it wants Example::pixels, with this many along each side of a token.
  virtual int64_t pixels_per_token() const { return 0; }
  /// Whether it wants Example::opening.
  virtual bool wants_openings() const { return false; }
  /// Above 0, it needs Example::latent only as Hbq rounds it in so many rounds, so a cache may keep digits.
  virtual int64_t latent_rounds() const { return 0; }
  /// How many things the batch's loss is a mean of, so that accumulating equals one large batch.
  virtual int64_t weight_of(const Batch& batch) const = 0;
  /// What the trainer goes by, for a method whose draws decide what counts.
  virtual int64_t drawn_weight(const Batch& batch, int64_t /*step*/, const Draws& /*draws*/) const {
    return weight_of(batch);
  }
  virtual void accumulate(const Batch& batch, StepContext& context) = 0;
};

}  // namespace calotype
