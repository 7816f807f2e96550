#include "core/families/grn/refine.h"

#include <cmath>
#include <numeric>

#include "core/nn/packing.h"
#include "core/train/flow_shift.h"

namespace calotype::grn {
namespace {

constexpr double kWeightUnit = 1 << 20;  // the trainer's weights are whole numbers
constexpr int64_t kShareBins = 10;
constexpr std::string_view kFirstFrameDraw = "first frame";

/// [N]: 0 for the tokens of given first frames, and otherwise 1.
Tensor predicted_tokens(const Corrupted& input) {
  std::vector<float> flags;
  for (size_t at = 0; at < input.grids.size(); ++at) {
    const int64_t given = input.has_first_frame[at] ? input.grids[at].frame_tokens() : 0;
    flags.insert(flags.end(), given, 0);
    flags.insert(flags.end(), input.grids[at].tokens() - given, 1);
  }
  return at::tensor(flags);
}

/// [N], or undefined if no example has a mask.
Tensor token_masks(const Batch& batch, const std::vector<Grid>& grids) {
  if (std::ranges::none_of(batch.examples, [](const Example& example) { return example.mask.defined(); }))
    return {};
  Tensors masks(grids.size());
  for (size_t at = 0; at < grids.size(); ++at) {
    const Tensor& mask = batch.examples[at].mask;
    masks[at] = mask.defined() ? mask.flatten().repeat(grids[at].frames) : at::ones(grids[at].tokens());
  }
  return at::cat(masks);
}

/// A value for each sample, [B].
struct SampleFigures {
  Tensor weights;
  Tensor shares;
  Tensor losses;
  Tensor accuracies;
  Tensor copying;  ///< the accuracy of the input itself
};

void report_by_share(const SampleFigures& figures, StepContext& context) {
  const Tensor bins = (figures.shares * kShareBins).to(at::kLong).clamp(0, kShareBins - 1);
  const auto binned = [&](const Tensor& values) {
    return values.new_zeros({kShareBins}).index_add(0, bins, values);
  };
  const Tensor counts = binned(at::ones_like(figures.shares));
  context.report_series("accuracy_by_share", binned(figures.accuracies), counts);
  context.report_series("copying_by_share", binned(figures.copying), counts);
  context.report_series("samples_by_share", counts, at::full_like(counts, bins.size(0)));
}

void report_by_medium(const SampleFigures& figures, const std::vector<Grid>& grids, StepContext& context) {
  for (const bool of_clips : {false, true}) {
    std::vector<float> members(grids.size());
    std::ranges::transform(grids, members.begin(),
                           [&](const Grid& grid) { return (grid.frames > 1) == of_clips; });
    if (std::ranges::max(members) == 0) continue;
    const Tensor weights = figures.weights * at::tensor(members).to(figures.weights.device());
    const std::string medium = of_clips ? "_videos" : "_images";
    context.report_partial("loss" + medium, weights.dot(figures.losses.detach()), weights.sum());
    context.report_partial("accuracy" + medium, weights.dot(figures.accuracies), weights.sum());
  }
}

}  // namespace

std::vector<bool> RefineMethod::first_frames(const Batch& batch, const Tensor& draws) const {
  std::vector<bool> given(batch.examples.size());
  for (int64_t at = 0; at < std::ssize(given); ++at)
    given[at] =
        grid_of(batch.examples[at].latent).frames > 1 && draws[at].item<double>() < options_.picture_share;
  return given;
}

std::vector<int64_t> RefineMethod::sample_weights(const Batch& batch,
                                                  const std::vector<bool>& has_first_frame) const {
  std::vector<int64_t> weights(batch.examples.size());
  for (size_t at = 0; at < weights.size(); ++at) {
    const Grid grid = grid_of(batch.examples[at].latent);
    const int64_t predicted = grid.tokens() - (has_first_frame[at] ? grid.frame_tokens() : 0);
    weights[at] = std::llround(kWeightUnit * std::pow(static_cast<double>(predicted), options_.length_power));
  }
  return weights;
}

int64_t RefineMethod::weight_of(const Batch& batch) const {
  const std::vector<int64_t> weights = sample_weights(batch, std::vector<bool>(batch.examples.size()));
  return std::reduce(weights.begin(), weights.end());
}

int64_t RefineMethod::drawn_weight(const Batch& batch, int64_t step, const Draws& draws) const {
  const Tensor values =
      draws.uniform({kFirstFrameDraw, step, batch.first_position}, std::ssize(batch.examples));
  const std::vector<int64_t> weights = sample_weights(batch, first_frames(batch, values));
  return std::reduce(weights.begin(), weights.end());
}

Tensor RefineMethod::draw_shares(int64_t count, const StepContext& context) const {
  const Tensor shares =
      options_.share_std > 0
          ? at::sigmoid(options_.share_mean + options_.share_std * context.normal("share", Shape(count, 1)))
          : context.uniform("share");
  return 1 - flow_shift(1 - shares, options_.share_shift);
}

void RefineMethod::accumulate(const Batch& batch, StepContext& context) {
  const at::Device device = context.pass().device;
  Corrupted input{.has_first_frame = first_frames(batch, context.uniform_on_host(kFirstFrameDraw))};
  Tensors tokens;
  std::vector<int64_t> counts;
  for (const Example& example : batch.examples) {
    const Tensor latent = latent_of(example);
    tokens.push_back(tokens_of(latent));
    counts.push_back(input.grids.emplace_back(grid_of(latent)).tokens());
  }
  const Tensor truth = codec_.digits_of(at::cat(tokens).to(device));
  const Packing packing(counts, device);
  for (int64_t& count : counts) count *= truth.size(1);

  input.drawn_shares = draw_shares(std::ssize(counts), context);
  const Tensor noise = (context.uniforms("noise", counts).view_as(truth) * codec_.values()).to(at::kLong);
  const Tensor kept =
      context.uniforms("keep", counts).view_as(truth) < packing.per_token(input.drawn_shares).unsqueeze(1);
  const Tensor predicted = predicted_tokens(input).to(device);
  input.measured_shares = packing.mean_per_sequence(kept.mean(1, false, at::kFloat));
  input.digits = at::where(kept | (predicted == 0).unsqueeze(1), truth, noise);

  const auto [logits, shares] = predict(batch, input, context);
  Tensor token_losses = -at::log_softmax(logits, 1).gather(1, truth.unsqueeze(1)).mean({1, 2});
  if (const Tensor masks = token_masks(batch, input.grids); masks.defined())
    token_losses = token_losses * masks.to(device);
  const auto per_sample = [&](const Tensor& values) {
    return packing.mean_per_sequence(values * predicted) / packing.mean_per_sequence(predicted);
  };
  const auto accuracy_of = [&](const Tensor& digits) {
    return per_sample((digits == truth).mean(1, false, at::kFloat));
  };
  const SampleFigures figures{
      .weights =
          at::tensor(sample_weights(batch, input.has_first_frame)).to(device, at::kFloat) / kWeightUnit,
      .shares = shares,
      .losses = per_sample(token_losses),
      .accuracies = accuracy_of(std::get<1>(logits.detach().max(1))),
      .copying = accuracy_of(input.digits)};

  context.report("accuracy", figures.weights.dot(figures.accuracies) / figures.weights.sum());
  context.report_examples(1 - shares, figures.losses);
  report_by_share(figures, context);
  if (batch.examples[0].latent.dim() == 4) report_by_medium(figures, input.grids, context);
  context.backward(figures.weights.dot(figures.losses) / figures.weights.sum());
}

}  // namespace calotype::grn
