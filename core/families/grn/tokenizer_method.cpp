#include "core/families/grn/tokenizer_method.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/hub/model_files.h"

namespace calotype::grn {
namespace {

/// [B, 3, F, H, W] -> [B F, 3, H, W]
Tensor as_pictures(const Tensor& clips, at::ScalarType dtype) {
  return clips.transpose(1, 2).flatten(0, 1).to(dtype);
}

/// In decibels, of pixels in [-1, 1]: the mean over the examples.
Tensor peak_signal_to_noise(const Tensor& made, const Tensor& real) {
  const Tensor squares = (made.detach().clamp(-1, 1) - real).square().flatten(1).mean(1);
  return -10 * at::log10(squares / 4 + 1e-10).mean();
}

}  // namespace

TokenizerMethod::TokenizerMethod(TokenizerModel& model, const Settings& settings,
                                 const MethodResources& resources)
    : model_(model), options_(settings.section<TokenizerOptions>("method")) {
  const at::Device device = model.compute().device;
  if (options_.adversarial_weight > 0) {
    discriminator_ = std::make_shared<PatchDiscriminator>(options_.discriminator_width);
    model.add_part(kPatchCritic, discriminator_, {.trained = true, .placement = {device, at::kFloat}});
  }
  if (options_.perceptual_weight == 0) return;
  const Placement placement = {device, model.compute().dtype, resources.piece_of(kPerceptual)};
  perceptual_ = std::make_shared<Lpips>();
  try {
    std::vector<fs::path> files = options_.lpips_files;
    for (fs::path& file : files) file = model_files(file, resources.fetch);
    load_weights(*perceptual_, Lpips::open(files), placement, "LPIPS");
  } catch (const InputError& error) {
    settings.refuse("method.lpips_files", cat("cannot be used: ", error.what()));
  }
  model.add_part(kPerceptual, perceptual_, {.placement = placement});
}

bool TokenizerMethod::trains(const std::string& role, int64_t step) const {
  return role != kPatchCritic || step > options_.adversarial_start;
}

bool TokenizerMethod::can_share_pass(const Example& first, const Example& second) const {
  return first.levels.sizes() == second.levels.sizes();
}

Tensor TokenizerMethod::adversarial_term(const Tensor& real, const Tensor& made, StepContext& context) const {
  using Weights = PatchDiscriminator::Weights;
  const Tensor fooling = -discriminator_->forward(made, Weights::Held).mean();
  const Tensor hinge = (at::relu(1 - discriminator_->forward(real, Weights::Trained)).mean() +
                        at::relu(1 + discriminator_->forward(made.detach(), Weights::Trained)).mean()) /
                       2;
  context.report("adversarial", fooling);
  context.report("discriminator", hinge);
  return options_.adversarial_weight * fooling + (hinge - hinge.detach());
}

void TokenizerMethod::accumulate(const Batch& batch, StepContext& context) {
  const Pass& pass = context.pass();
  const GrnTokenizer& tokenizer = model_.tokenizer();
  const Tensor real = to_signed_unit(stacked(batch, &Example::levels, pass.device));  // [B, 3, F, H, W]
  const Tensor latents = tokenizer.encode(real);
  Tensor made = tokenizer.decode_in(pass.dtype, model_.rounded(latents));
  if (const Tensor masks = loss_masks(batch, pass.device); masks.defined()) {
    // What is masked counts as perfect, in every term.
    const Tensor by_pixel = at::upsample_nearest2d(masks.unsqueeze(1), {real.size(3), real.size(4)});
    made = at::lerp(real, made, by_pixel.unsqueeze(2));
  }

  Tensor loss = at::l1_loss(made, real);
  context.report("l1", loss);
  if (perceptual_) {
    const Tensor distance =
        perceptual_->distance(as_pictures(made, pass.dtype), as_pictures(real, pass.dtype)).mean();
    context.report("perceptual", distance);
    loss = loss + options_.perceptual_weight * distance;
  }
  // Validation is at no step, so its loss stays comparable while the discriminator changes.
  if (discriminator_ && trains(kPatchCritic, context.step()))
    loss = loss + adversarial_term(as_pictures(real, pass.dtype), as_pictures(made, pass.dtype), context);
  context.backward(loss);

  const Tensor plain = latents.detach();
  context.report("psnr", peak_signal_to_noise(made, real));
  context.report("latent_mean", plain.mean());
  context.report("latent_spread", plain.std(/*unbiased=*/false));
  context.report("rounding_error", at::mse_loss(model_.quantiser().straight_through(plain), plain));
}

}  // namespace calotype::grn
