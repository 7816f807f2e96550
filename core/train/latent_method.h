#pragma once

#include "core/config/flow_options.h"
#include "core/train/method.h"

namespace calotype {

/// A method whose passes hold latents of one size, and whose loss is a mean over their values.
class LatentMethod : public TrainingMethod {
 public:
  int64_t weight_of(const Batch& batch) const override;
  bool can_share_pass(const Example& first, const Example& second) const override;
};

std::vector<std::string> captions_of(const Batch& batch);
/// [B, C, h, w]
Tensor noise_for(const Batch& batch, const StepContext& context, std::string_view purpose = "noise");
/// The mean of each example's squares, under its mask. -> [B]
Tensor mean_squares(const Tensor& errors, const Batch& batch);

/// Where in the schedule, from 0 (noise) to 1, each of a batch's draws falls. They are normal for
/// `logit_normal`, and else uniform.
Tensor schedule_places(const Tensor& draws, const FlowOptions& options);
Tensor loss_weights(const Tensor& noise_levels, const std::string& weighting);

/// (noisy latents, their noise levels [B]) -> the estimate of noise minus data
using VelocityFunction = std::function<Tensor(const Tensor&, const Tensor&)>;

/// Flow matching on one of 1,000 noise levels for each example, as in diffusers' DreamBooth examples.
void accumulate_flow(const Batch& batch, const FlowOptions& options, const VelocityFunction& velocity,
                     StepContext& context);

}  // namespace calotype
