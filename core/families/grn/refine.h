#pragma once

#include "core/families/grn/digits.h"
#include "core/families/grn/spec.h"
#include "core/train/method.h"

namespace calotype::grn {

/// A batch of B samples with some of their digits replaced by random ones.
struct Corrupted {
  std::vector<Grid> grids;
  std::vector<bool> has_first_frame;  ///< which stays true, and is left out of the loss
  Tensor digits;                      ///< [N, D]
  Tensor drawn_shares;                ///< [B]: the chance with which each digit was kept
  Tensor measured_shares;             ///< [B]: the share that was
};

/// Training for refinement: the cross-entropy of all true digits, given a mix of true and random ones.
class RefineMethod : public TrainingMethod {
 public:
  RefineMethod(Codec codec, RefineOptions options) : codec_(codec), options_(options) {}

  int64_t latent_rounds() const override { return codec_.plain_rounds(); }
  /// A sample weighs its predicted tokens to the power of length_power.
  int64_t weight_of(const Batch& batch) const override;
  int64_t drawn_weight(const Batch& batch, int64_t step, const Draws& draws) const override;
  void accumulate(const Batch& batch, StepContext& context) override;

 protected:
  struct Prediction {
    Tensor logits;  ///< [N, K, D]
    Tensor shares;  ///< [B]: those that the network was told
  };

  virtual Prediction predict(const Batch& batch, const Corrupted& input, StepContext& context) const = 0;
  virtual Tensor latent_of(const Example& example) const { return example.latent; }
  const RefineOptions& options() const { return options_; }

 private:
  /// `draws` has a uniform value for each example.
  std::vector<bool> first_frames(const Batch& batch, const Tensor& draws) const;
  std::vector<int64_t> sample_weights(const Batch& batch, const std::vector<bool>& has_first_frame) const;
  Tensor draw_shares(int64_t count, const StepContext& context) const;

  Codec codec_;
  RefineOptions options_;
};

}  // namespace calotype::grn
