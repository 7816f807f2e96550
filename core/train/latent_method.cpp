#include "core/train/latent_method.h"

#include <algorithm>
#include <numbers>

#include "core/train/flow_shift.h"

namespace calotype {
namespace {

constexpr double kTrainingLevels = 1000;
constexpr double kModeScale = 1.29;

}  // namespace

int64_t LatentMethod::weight_of(const Batch& batch) const {
  int64_t values = 0;
  for (const Example& example : batch.examples) values += example.latent.numel();
  return values;
}

bool LatentMethod::can_share_pass(const Example& first, const Example& second) const {
  return first.latent.sizes() == second.latent.sizes();
}

std::vector<std::string> captions_of(const Batch& batch) {
  std::vector<std::string> captions(batch.examples.size());
  std::ranges::transform(batch.examples, captions.begin(), &Example::caption);
  return captions;
}

Tensor noise_for(const Batch& batch, const StepContext& context, std::string_view purpose) {
  const Tensor& first = batch.examples[0].latent;
  return context.normal(purpose, Shape(batch.examples.size(), first.numel()))
      .view({-1, first.size(0), first.size(1), first.size(2)});
}

Tensor mean_squares(const Tensor& errors, const Batch& batch) {
  const Tensor cells = errors.square().mean(1);
  const Tensor masks = loss_masks(batch, errors.device());
  return (masks.defined() ? cells * masks : cells).mean({1, 2});
}

Tensor schedule_places(const Tensor& draws, const FlowOptions& options) {
  if (options.noise_levels == "logit_normal")
    return at::sigmoid(options.time_std * draws - options.time_mean);
  if (options.noise_levels == "uniform") return draws;
  return 1 - draws - kModeScale * (at::cos(std::numbers::pi / 2 * draws).square() - 1 + draws);
}

Tensor loss_weights(const Tensor& noise_levels, const std::string& weighting) {
  if (weighting == "sigma_sqrt") return noise_levels.pow(-2);
  if (weighting == "cosmap")
    return 2 / (std::numbers::pi * (1 - 2 * noise_levels + 2 * noise_levels.square()));
  return at::ones_like(noise_levels);
}

void accumulate_flow(const Batch& batch, const FlowOptions& options, const VelocityFunction& velocity,
                     StepContext& context) {
  const Tensor clean = stacked(batch, &Example::latent, context.pass().device);
  const Tensor noise = noise_for(batch, context);
  const Tensor draws = options.noise_levels == "logit_normal"
                           ? context.normal("time", Shape(batch.examples.size(), 1))
                           : context.uniform("time");
  const Tensor unshifted =
      1 - (schedule_places(draws, options) * kTrainingLevels).floor().clamp(0, kTrainingLevels - 1) /
              kTrainingLevels;
  const Tensor levels = flow_shift(unshifted, options.shift);
  const Tensor predicted = velocity(at::lerp(clean, noise, levels.view({-1, 1, 1, 1})), levels);
  const Tensor losses =
      loss_weights(levels, options.weighting) * mean_squares(predicted - (noise - clean), batch);
  context.report_examples(levels, losses);
  context.backward(losses.mean());
}

}  // namespace calotype
