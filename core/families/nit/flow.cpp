#include "core/families/nit/flow.h"

#include "core/encoders/vision_teacher.h"
#include "core/families/nit/interpolant.h"
#include "core/nn/mismatch.h"

namespace calotype::nit {
namespace {

constexpr double kSmallestNorm = 1e-8;

struct Pack {
  std::vector<Grid> grids;
  std::vector<int64_t> token_counts;
  std::vector<int64_t> value_counts;
  Tensor patches;  // [N, C, p, p]
  Tensor labels;   // [B]
  Tensor mask;     // [N, p, p]; undefined if no example has one
};

/// Neighbours of one size are cut together.
Tensor joined_patches(at::TensorList latents, int64_t patch_size) {
  Tensors patches;
  while (!latents.empty()) {
    const at::IntArrayRef size = latents[0].sizes();
    const auto count =
        std::ranges::find_if(latents, [&](const Tensor& next) { return next.sizes() != size; }) -
        latents.begin();
    patches.push_back(to_patches(at::cat(latents.slice(0, count)).unflatten(0, {count, -1}), patch_size));
    latents = latents.slice(count);
  }
  return patches.size() == 1 ? patches[0].contiguous() : at::cat(patches);
}

Pack pack_batch(const Batch& batch, int64_t patch_size, at::Device device) {
  const bool is_masked =
      std::ranges::any_of(batch.examples, [](const Example& example) { return example.mask.defined(); });
  Pack pack;
  Tensors latents;
  Tensors masks;
  std::vector<int64_t> labels;
  for (const Example& example : batch.examples) {
    pack.grids.push_back({example.latent.size(1) / patch_size, example.latent.size(2) / patch_size});
    latents.push_back(example.latent);
    pack.token_counts.push_back(pack.grids.back().rows * pack.grids.back().columns);
    pack.value_counts.push_back(example.latent.numel());
    labels.push_back(example.label);
    if (!is_masked) continue;
    const Tensor mask = example.mask.defined() ? example.mask : at::ones_like(example.latent[0]);
    masks.push_back(to_patches(mask.unsqueeze(0), patch_size).squeeze(1));
  }
  pack.patches = joined_patches(latents, patch_size).to(device);
  pack.labels = at::tensor(labels).to(device);
  if (is_masked) pack.mask = at::cat(masks).to(device);
  return pack;
}

}  // namespace

FlowMethod::FlowMethod(const Network& network, FlowOptions options, Alignment alignment)
    : network_(network), options_(std::move(options)), alignment_(std::move(alignment)) {}

int64_t FlowMethod::weight_of(const Batch& batch) const {
  int64_t values = 0;
  for (const Example& example : batch.examples) values += example.latent.numel();
  return values;
}

int64_t FlowMethod::pixels_per_token() const {
  return alignment_.teacher ? VisionTeacher::kCell : 0;
}

FlowMethod::Terms FlowMethod::terms(const Batch& batch, StepContext& context) const {
  const Architecture& architecture = network_.architecture();
  Pass& pass = context.pass();
  const Pack pack = pack_batch(batch, architecture.patch_size, pass.device);
  const Packing packing(pack.token_counts, pass.device);

  Terms terms;
  const Tensor noise = context.normal("noise", pack.value_counts).view(pack.patches.sizes());
  terms.labels = pack.labels.masked_fill(context.uniform("class dropout") < options_.class_dropout,
                                         architecture.num_classes);
  const Tensor log_ratio =
      options_.time_mean + options_.time_std * context.normal("time", Shape(pack.grids.size(), 1));
  terms.times = Interpolant::time_at(architecture.path_type, log_ratio);
  const Interpolant path(architecture.path_type, packing.per_token(terms.times).view({-1, 1, 1, 1}));
  terms.noisy = path.state(pack.patches, noise);
  const Tensor target = path.velocity(pack.patches, noise);

  if (alignment_.teacher) pass.blocks.tap(network_.projected_block());
  terms.velocity = network_.forward(terms.noisy, terms.times, terms.labels, pack.grids, pass);

  // Both over the channels: [2, N, p, p]. The authors replace NaN by 0 here, which hides divergence; we let
  // it show.
  const Tensor cells =
      error_and_direction(terms.velocity.movedim(1, -1), target.movedim(1, -1), kSmallestNorm);
  const Tensor tokens = (pack.mask.defined() ? cells * pack.mask : cells).mean({2, 3});
  const Tensors means = tokens.mean(1).unbind();
  terms.squared_error = means[0];
  terms.direction = means[1];
  const Tensors figures = tokens.detach().unbind();
  terms.example_losses =
      packing.mean_per_sequence(at::add(figures[0], figures[1], options_.direction_weight));
  if (alignment_.teacher) {
    terms.projected = network_.project(pass.blocks.tapped(network_.projected_block())[0]).to(at::kFloat);
    const Tensor features = alignment_.teacher(batch).to(pass.device, at::kFloat);
    terms.alignment = 1 - at::cosine_similarity(features, terms.projected, 1, kSmallestNorm).mean();
  }
  return terms;
}

void FlowMethod::accumulate(const Batch& batch, StepContext& context) {
  const Terms terms = this->terms(batch, context);
  Tensor loss = terms.squared_error + options_.direction_weight * terms.direction;
  context.report("loss_mse", terms.squared_error);
  context.report("loss_direction", terms.direction);
  if (terms.alignment.defined()) {
    loss = loss + alignment_.weight * terms.alignment;
    context.report("loss_repa", terms.alignment);
  }
  context.report_examples(terms.times, terms.example_losses);
  context.backward(loss);
}

}  // namespace calotype::nit
