#include "core/encoders/flux2_autoencoder.h"

#include "core/formats/weights.h"

namespace calotype {
namespace {

constexpr int64_t kFlux2Fold = 2;
constexpr int64_t kWidestKlLevel = 65536;

std::vector<int64_t> read_kl_widths(const PublishedConfig& config, const std::string& key, int64_t groups) {
  std::vector<int64_t> widths(config.length(key, 8));
  if (widths.empty()) config.refuse(key, "a list of widths");
  for (size_t level = 0; level < widths.size(); ++level) {
    widths[level] = config.entry(key, level).size(key, 1, kWidestKlLevel);
    if (widths[level] % groups != 0) config.refuse(key, "multiples of norm_num_groups");
  }
  return widths;
}

}  // namespace

Flux2AutoencoderConfig Flux2AutoencoderConfig::read(const PublishedConfig& config) {
  config.choice("_class_name", {"AutoencoderKLFlux2"});
  config.choice("act_fn", {"silu"});
  for (const char* key : {"mid_block_add_attention", "use_quant_conv", "use_post_quant_conv"}) {
    if (!config.flag(key, true)) config.refuse(key, "true");
  }
  for (const size_t axis : {0, 1})
    config.entry("patch_size", axis).size("patch_size", kFlux2Fold, kFlux2Fold, kFlux2Fold);
  const int64_t colours = config.size("in_channels", 1, 4, 3);
  config.size("out_channels", colours, colours, 3);
  const int64_t channels = config.size("latent_channels", 1, kWidestKlLevel);
  const int64_t blocks = config.size("layers_per_block", 1, 64, 2);
  const int64_t groups = config.size("norm_num_groups", 1, kWidestKlLevel, 32);
  const std::vector<int64_t> widths = read_kl_widths(config, "block_out_channels", groups);
  const std::string own = "decoder_block_out_channels";
  const std::vector<int64_t> decoder_widths = config.has(own) ? read_kl_widths(config, own, groups) : widths;
  if (decoder_widths.size() != widths.size()) config.refuse(own, "as long as block_out_channels");
  return {.encoder = {colours, 2 * channels, widths, blocks, groups},  // the mean and the log-variance
          .decoder = {channels, colours, decoder_widths, blocks + 1, groups},
          .statistics_epsilon = config.positive("batch_norm_eps", 1, 1e-4)};
}

Flux2Autoencoder::Flux2Autoencoder(const Flux2AutoencoderConfig& config, std::optional<Tiling> tiling)
    : PublishedAutoencoder(kFlux2Fold << (config.encoder.widths.size() - 1), tiling),
      config_(config),
      encoder_(add<kl::Encoder>("encoder", config.encoder)),
      decoder_(add<kl::Decoder>("decoder", config.decoder)),
      after_encoder_(add<Conv2d>("quant_conv", config.encoder.outputs, config.encoder.outputs, 1)),
      before_decoder_(add<Conv2d>("post_quant_conv", config.decoder.inputs, config.decoder.inputs, 1)),
      mean_(add_buffer("bn.running_mean", {config.decoder.inputs * kFlux2Fold * kFlux2Fold})),
      variance_(add_buffer("bn.running_var", mean_.shape, Init::constant(1))) {
  add_buffer("bn.num_batches_tracked", {});  // unused
}

std::shared_ptr<Flux2Autoencoder> Flux2Autoencoder::load(const fs::path& path, const Placement& placement,
                                                         std::optional<Tiling> tiling,
                                                         const Json& description) {
  auto model =
      std::make_shared<Flux2Autoencoder>(Flux2AutoencoderConfig::read(PublishedConfig::beside(path)), tiling);
  model->load_from(read_weights(path), path, placement, description);
  return model;
}

std::string Flux2Autoencoder::encoding_settings() const {
  Json settings = {config_.encoder.groups, config_.statistics_epsilon};
  if (tiling()) settings.push_back({tiling()->size, tiling()->stride});
  return to_json_text(settings);
}

Tensor Flux2Autoencoder::mean() const {
  return mean_.value.to(at::kFloat).view({-1, 1, 1});
}

Tensor Flux2Autoencoder::deviation() const {
  return (variance_.value.to(at::kFloat) + config_.statistics_epsilon).sqrt().view({-1, 1, 1});
}

Tensor Flux2Autoencoder::encode(const Tensor& pixels) const {
  const Tensor folded = run_encoder(pixels, [&](const Tensor& x) {
    return at::pixel_unshuffle(after_encoder_.forward(encoder_.forward(x)).chunk(2, 1)[0], kFlux2Fold);
  });
  return (folded - mean()) / deviation();
}

Tensor Flux2Autoencoder::decode(const Tensor& latents) const {
  const Tensor folded = latents.to(mean_.value.device(), at::kFloat) * deviation() + mean();
  return run_decoder(folded, [&](const Tensor& z) {
    return decoder_.forward(before_decoder_.forward(at::pixel_shuffle(z, kFlux2Fold)));
  });
}

}  // namespace calotype
