#include "core/families/flux2/flow.h"

#include <cmath>
#include <numbers>

#include "core/train/flow_shift.h"

namespace calotype::flux2 {
namespace {

constexpr double kTrainingLevels = 1000;
constexpr double kModeScale = 1.29;

}  // namespace

int64_t PictureMethod::weight_of(const Batch& batch) const {
  int64_t values = 0;
  for (const Example& example : batch.examples) values += example.latent.numel();
  return values;
}

bool PictureMethod::can_share_pass(const Example& first, const Example& second) const {
  return first.latent.sizes() == second.latent.sizes() &&
         have_same_sizes(first.references, second.references);
}

Conditioning PictureMethod::as_captioned(const Batch& batch, Pass& pass) const {
  std::vector<std::string> prompts;
  std::vector<Tensors> references;
  for (const Example& example : batch.examples) {
    prompts.push_back(example.caption);
    references.push_back(example.references);
  }
  return model_.conditioning(prompts, references, pass);
}

Conditioning PictureMethod::as_copies(const Batch& batch, Pass& pass) const {
  std::vector<std::string> prompts;
  std::vector<Tensors> references;
  for (const Example& example : batch.examples) {
    prompts.push_back(options_.instruction_for(example.caption));
    references.push_back({example.latent});
  }
  return model_.conditioning(prompts, references, pass);
}

std::vector<std::string> PictureMethod::with_instructions(std::vector<std::string> captions) const {
  for (size_t at = 0, count = captions.size(); at < count; ++at)
    captions.push_back(options_.instruction_for(captions[at]));
  return captions;
}

Tensor PictureMethod::noise_for(const Batch& batch, const StepContext& context) {
  const Tensor& first = batch.examples[0].latent;
  return context.normal("noise", Shape(batch.examples.size(), first.numel()))
      .view({-1, first.size(0), first.size(1), first.size(2)});
}

Tensor PictureMethod::mean_squares(const Tensor& errors, const Batch& batch) {
  const Tensor cells = errors.square().mean(1);
  const Tensor masks = loss_masks(batch, errors.device());
  return (masks.defined() ? cells * masks : cells).mean({1, 2});
}

Tensor schedule_places(const Tensor& draws, const MethodOptions& options) {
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

std::vector<std::string> FlowMethod::prompts_for(std::vector<std::string> captions) const {
  return options().copy_share > 0 ? with_instructions(std::move(captions)) : captions;
}

void FlowMethod::accumulate(const Batch& batch, StepContext& context) {
  Pass& pass = context.pass();
  const Tensor clean = stacked(batch, &Example::latent, pass.device);
  const Tensor noise = noise_for(batch, context);
  const Tensor draws = options().noise_levels == "logit_normal"
                           ? context.normal("time", Shape(batch.examples.size(), 1))
                           : context.uniform("time");
  const Tensor unshifted =
      1 - (schedule_places(draws, options()) * kTrainingLevels).floor().clamp(0, kTrainingLevels - 1) /
              kTrainingLevels;
  const Tensor levels = flow_shift(unshifted, options().shift);

  // Whole steps copy, evenly spread, so that all ranks agree on the length of the sequence. Validation, step
  // 0, never does.
  const auto copies_by = [&](int64_t step) {
    return std::floor(static_cast<double>(step) * options().copy_share);
  };
  const bool is_copy = context.step() > 0 && copies_by(context.step()) > copies_by(context.step() - 1);
  const Tensor velocity =
      predict_velocity(model().transformer(), at::lerp(clean, noise, levels.view({-1, 1, 1, 1})), levels,
                       is_copy ? as_copies(batch, pass) : as_captioned(batch, pass), pass);
  const Tensor losses =
      loss_weights(levels, options().weighting) * mean_squares(velocity - (noise - clean), batch);
  context.report_examples(levels, losses);
  context.backward(losses.mean());
}

}  // namespace calotype::flux2
