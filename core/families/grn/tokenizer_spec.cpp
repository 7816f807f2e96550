#include "core/families/grn/tokenizer_spec.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/config/config.h"

namespace calotype::grn {
namespace {

bool has_tokenizer_preset(const Settings& settings) {
  return std::ranges::count(kTokenizerPresets, settings.section<ModelConfig>("model").preset) > 0;
}

/// A run's config.yaml lists every default, so a key counts only if its value is another.
void refuse_changed(const Settings& settings, std::initializer_list<const char*> keys, const char* why,
                    std::vector<Problem>& problems) {
  for (const char* key : keys) {
    if (settings.get(key) != settings.schema().find(key)->default_value)
      problems.push_back(settings.problem(key, why));
  }
}

}  // namespace

void describe(Binder& binder, TokenizerSizes& sizes) {
  binder.field("decoder_width", sizes.decoder_width)
      .between(2, 4096)
      .fixed()
      .help(
          "Channels of a tokenizer's decoder at full size. `width` is its encoder's, and `depth` the blocks "
          "at each size.");
  binder.field("latent_channels", sizes.latent_channels)
      .between(1, 4096)
      .fixed()
      .help("Channels of a tokenizer's latent, in place of the preset's.");
}

void describe(Binder& binder, TokenizerOptions& method) {
  binder.field("quantise", method.quantise)
      .fixed()
      .help("Turned off, a tokenizer is trained without rounding, as a baseline to compare with.");
  binder.field("perceptual_weight", method.perceptual_weight)
      .between(0, 1000)
      .help("Of LPIPS in a tokenizer's loss, beside the mean absolute error. It needs `lpips_files`.");
  binder.field("lpips_files", method.lpips_files)
      .label("LPIPS weights")
      .may_be_hub_name()
      .help("torchvision's VGG-16 and the vgg.pth of the package lpips, or one file with both.");
  binder.field("adversarial_weight", method.adversarial_weight)
      .between(0, 1000)
      .fixed()
      .help("Of a discriminator's verdict in a tokenizer's loss. With 0 there is no discriminator.");
  binder.field("adversarial_start", method.adversarial_start)
      .at_least(0)
      .help("The steps that a tokenizer takes before the discriminator joins.");
  binder.field("discriminator_width", method.discriminator_width)
      .between(1, 1024)
      .fixed()
      .help("Channels of the discriminator's first layer. Each of the next three has twice as many.");
}

bool is_tokenizer(const Json& network) {
  return network.is_object() && network.value("kind", Json()) == kTokenizerKind;
}

bool asks_for_tokenizer(const Settings& settings, const Json& start) {
  for (const char* key : {"method.name", "model.network"}) {
    if (settings.was_given(key)) return settings.get(key) == kTokenizerKind;
  }
  return has_tokenizer_preset(settings) || is_tokenizer(start);
}

void apply_tokenizer_defaults(Settings& settings) {
  const auto model = settings.section<ModelConfig>("model");
  settings.set_default("method.name", kTokenizerKind);
  settings.set_default("model.network", kTokenizerKind);
  settings.set_default("data.layout", "square");
  settings.set_default("optimizer.betas", {0.9, 0.95});
  settings.set_default("optimizer.weight_decay", 0.01);
  settings.set_default("optimizer.no_decay", Json::array({"*.bias", "*.gamma"}));
  settings.set_default("optimizer.clip_norm", 1.0);
  settings.set_default("preview.count", 8);
  const bool is_published_size = has_tokenizer_preset(settings);
  if (is_published_size || !settings.get("method.lpips_files").empty())
    settings.set_default("method.perceptual_weight", 1.0);
  if (is_published_size) settings.set_default("method.adversarial_weight", 0.3);
  settings.set_default("data.frames", is_published_size ? Json(33) : Json());
  if (model.preset == kTinyPreset && model.autoencoder.empty()) {
    settings.set_default("method.discriminator_width", 8);
    settings.set_default("data.batch_size", 16);
    settings.set_default("optimizer.learning_rate", 2e-3);
    return;
  }
  settings.set_default("data.resolution", 256);
  settings.set_default("data.batch_size", 2);
  settings.set_default("optimizer.learning_rate", 1e-5);
}

bool validate_tokenizer(const Settings& settings, std::vector<Problem>& problems) {
  const auto refuse = [&](const char* key, const std::string& why) {
    problems.push_back(settings.problem(key, why));
  };
  const bool trains_it = settings.get("method.name") == kTokenizerKind;
  if (trains_it != (settings.get("model.network") == kTokenizerKind)) {
    refuse("model.network", "must be `tokenizer` exactly if method.name is. Remove one of the two");
    return true;
  }
  if (!trains_it) {
    refuse_changed(settings,
                   {"model.decoder_width", "model.latent_channels", "method.quantise",
                    "method.perceptual_weight", "method.lpips_files", "method.adversarial_weight",
                    "method.adversarial_start", "method.discriminator_width"},
                   "applies only to a tokenizer. Remove it, or set method.name to tokenizer", problems);
    return false;
  }
  refuse_changed(settings,
                 {"model.digits", "model.heads", "model.bottleneck", "model.classes", "model.attention",
                  "model.text_encoder", "model.text_tokens", "method.share_mean", "method.share_std",
                  "method.share_shift", "method.class_dropout", "method.length_power", "method.picture_share",
                  "lora.rank", "preview.prompts", "preview.labels", "preview.references",
                  "parallel.sequence_ranks", "train.recompute"},
                 "does not apply to a tokenizer. Remove it", problems);
  const auto model = settings.section<ModelConfig>("model");
  if (!model.preset.empty() && model.preset != kTinyPreset && !has_tokenizer_preset(settings))
    refuse("model.preset",
           cat("is no size of a tokenizer. Choose among tiny, ", join(kTokenizerPresets, ", ")));
  if (model.preset.empty() || !model.autoencoder.empty()) {
    refuse_changed(settings, {"model.width", "model.depth", "model.decoder_width", "model.latent_channels"},
                   "cannot change the size of the tokenizer that the run starts from. Remove it", problems);
  }
  const auto method = settings.section<TokenizerOptions>("method");
  if (method.perceptual_weight > 0 && method.lpips_files.empty())
    refuse("method.lpips_files",
           "is missing. Name the weights of LPIPS, or set method.perceptual_weight to 0");
  return true;
}

}  // namespace calotype::grn
