#pragma once

#include "core/families/flux2/model.h"
#include "core/families/flux2/spec.h"

namespace calotype::flux2 {

/// What both methods do with a batch, whose examples are all of one size.
class PictureMethod : public TrainingMethod {
 public:
  PictureMethod(const Flux2Model& model, MethodOptions options)
      : model_(model), options_(std::move(options)) {}

  int64_t weight_of(const Batch& batch) const override;
  bool can_share_pass(const Example& first, const Example& second) const override;

 protected:
  /// Each caption with its references.
  Conditioning as_captioned(const Batch& batch, Pass& pass) const;
  /// Each picture as its own reference, with the instruction to copy it.
  Conditioning as_copies(const Batch& batch, Pass& pass) const;
  std::vector<std::string> with_instructions(std::vector<std::string> captions) const;
  /// [B, C, h, w]
  static Tensor noise_for(const Batch& batch, const StepContext& context);
  /// The mean of each example's squares, under its mask. -> [B]
  static Tensor mean_squares(const Tensor& errors, const Batch& batch);

  const Flux2Model& model() const { return model_; }
  const MethodOptions& options() const { return options_; }

 private:
  const Flux2Model& model_;
  MethodOptions options_;
};

/// Regresses the velocity, noise minus data, on noised pictures, as diffusers' DreamBooth example does.
class FlowMethod : public PictureMethod {
 public:
  using PictureMethod::PictureMethod;

  std::vector<std::string> prompts_for(std::vector<std::string> captions) const override;
  void accumulate(const Batch& batch, StepContext& context) override;
};

/// Where in the schedule, from 0 (noise) to 1, each of a batch's draws falls. They are normal for
/// `logit_normal`, and else uniform.
Tensor schedule_places(const Tensor& draws, const MethodOptions& options);
Tensor loss_weights(const Tensor& noise_levels, const std::string& weighting);

}  // namespace calotype::flux2
