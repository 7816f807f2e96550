#include "core/families/grn/tokenizer_model.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/wan_ae_files.h"
#include "core/families/grn/tokenizer_method.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"
#include "core/nn/torch_archive_writer.h"

namespace calotype::grn {
namespace {

wan_ae::NetworkConfig new_tokenizer(const std::string& preset, const Settings& settings) {
  const auto options = settings.section<NetworkOptions>("model");
  const auto sizes = settings.section<TokenizerSizes>("model");
  const bool is_tiny = preset == kTinyPreset;
  return {.patch = 2,
          .latent_channels = sizes.latent_channels.value_or(preset == kTokenizerPresets.back() ? 64 : 16),
          .encoder_width = options.width.value_or(is_tiny ? 12 : 160),
          .decoder_width = sizes.decoder_width.value_or(is_tiny ? 12 : 256),
          .blocks = options.depth.value_or(is_tiny ? 1 : 2),
          .has_shortcuts = true};
}

StoredGrnTokenizer tokenizer_at_path(const Json& autoencoder, const FetchOptions& fetch) {
  StoredGrnTokenizer stored = open_grn_tokenizer(model_files(autoencoder.at("path"), fetch));
  stored.weights = with_replacements(std::move(stored.weights), autoencoder);
  return stored;
}

}  // namespace

TokenizerModel::TokenizerModel(const ModelDescription& description, const Compute& compute,
                               std::shared_ptr<Autoencoder> autoencoder)
    : Model(description, compute, std::move(autoencoder)) {
  if (description.autoencoder.at("type") != GrnTokenizer::kType)
    throw InputError(
        "This model is a GRN tokenizer, and cannot take another kind of autoencoder. Leave that out.");
  if (!description.autoencoder.contains("path")) unfreeze(kAutoencoder);
}

Tensor TokenizerModel::rounded(const Tensor& latents) const {
  return description().network.at("quantise") == true ? quantiser().straight_through(latents) : latents;
}

uint64_t TokenizerModel::activation_bytes(const Workload& batch) const {
  // A block keeps about ten maps, and all coarser levels together about as much as the finest. A token has
  // 8 x 8 cells there, in up to four frames.
  const wan_ae::NetworkConfig& sizes = tokenizer().network();
  const int64_t channels =
      (sizes.blocks + 1) * sizes.encoder_width + (sizes.blocks + 3) * sizes.decoder_width;
  const int64_t cells = batch.tokens * 64 * (description().frames > 1 ? wan_ae::kFrameStride : 1);
  return cells * 2 * 10 * channels * sizeof(float);
}

std::unique_ptr<TrainingMethod> TokenizerModel::make_method(const Settings& settings,
                                                            const MethodResources& resources) {
  autoencoder().keep_loaded();
  unfreeze(kAutoencoder);
  return std::make_unique<TokenizerMethod>(*this, settings, resources);
}

Tensor TokenizerModel::sample(const SampleRequest& request, const SampleObserver& /*observer*/) const {
  if (request.originals.empty())
    throw InputError(
        "This model is a tokenizer, and draws nothing new. `calotype sample --image` reconstructs a "
        "picture.");
  const at::NoGradGuard no_gradients;
  Tensors latents;
  for (const Clip& clip : request.originals) {
    Tensors frames(clip.size());
    std::ranges::transform(clip, frames.begin(), to_tensor);
    latents.push_back(rounded(autoencoder().latent_of(at::stack(frames, 1))));
  }
  return at::stack(latents);
}

void design_tokenizer(ModelDescription& description, const Settings& settings) {
  if (!description.network.is_null() && !is_tokenizer(description.network))
    settings.refuse("model.path",
                    "is no tokenizer. To start from the one that it uses, name that as model.autoencoder");
  const Json& preset = settings.get("model.preset");
  if (preset.is_string() && settings.get("model.autoencoder").is_null())
    description.autoencoder = GrnTokenizer::description(new_tokenizer(preset, settings));
  if (description.autoencoder.at("type") != GrnTokenizer::kType)
    settings.refuse("model.autoencoder",
                    "must be a GRN tokenizer to go on training. Remove it to train a new one");
  const int64_t rounds =
      description.network.is_null() ? Hbq().rounds : description.network.at("hbq_round").get<int64_t>();
  description.network = {{"kind", kTokenizerKind},
                         {"hbq_round", settings.section<NetworkOptions>("model").rounds.value_or(rounds)},
                         {"quantise", settings.get("method.quantise")}};
}

PartWeights pretrained_tokenizer(const ModelDescription& description, const FetchOptions& fetch) {
  if (!is_tokenizer(description.network) || !description.autoencoder.contains("path")) return {};
  return {{kAutoencoder, tokenizer_at_path(description.autoencoder, fetch).weights}};
}

void write_tokenizer(const ModelSource& source, const ExportTarget& target) {
  const Json& autoencoder = source.description.autoencoder;
  const StoredGrnTokenizer stored =
      autoencoder.contains("path") ? tokenizer_at_path(autoencoder, target.fetch)
                                   : StoredGrnTokenizer{source.path, GrnTokenizer::network_of(autoencoder),
                                                        source.weights.at(kAutoencoder)};
  const std::string name = cat("HBQ_tokenizer_", stored.network.latent_channels, "dim_M",
                               source.description.network.at("hbq_round").get<int64_t>(), ".ckpt");
  write_torch_checkpoint(target.staging / name,
                         {{"vae", wan_ae::with_native_names(stored.weights, stored.network)}});
}

}  // namespace calotype::grn
