#include "core/encoders/wan_autoencoder.h"

namespace calotype {
namespace {

/// In fp32, to be broadcast over `x`.
Tensor along_channels_of(const Tensor& x, const std::vector<double>& values) {
  Shape shape(x.dim() - 1, 1);
  shape[0] = -1;
  return at::tensor(values, at::kDouble).to(x.device(), at::kFloat).view(shape);
}

}  // namespace

WanAutoencoder::WanAutoencoder(const wan_ae::Config& config, std::optional<Tiling> tiling)
    : CausalAutoencoder(config.network, tiling), config_(config) {}

std::shared_ptr<WanAutoencoder> WanAutoencoder::load(const fs::path& path, const Placement& placement,
                                                     std::optional<Tiling> tiling, const Json& description) {
  StoredWanAutoencoder stored = open_wan_autoencoder(path);
  auto model = std::make_shared<WanAutoencoder>(wan_ae::Config::read({stored.config, path.string()}), tiling);
  model->load_from(std::move(stored.weights), path, placement, description);
  return model;
}

std::string WanAutoencoder::encoding_settings() const {
  Json settings = Json::array({config_.statistics.mean, config_.statistics.deviation});
  if (tiling()) settings.push_back({tiling()->size, tiling()->stride});
  return to_json_text(settings);
}

Tensor WanAutoencoder::normalised(const Tensor& raw) const {
  return (raw - along_channels_of(raw, config_.statistics.mean)) /
         along_channels_of(raw, config_.statistics.deviation);
}

Tensor WanAutoencoder::denormalised(const Tensor& latents) const {
  return latents * along_channels_of(latents, config_.statistics.deviation) +
         along_channels_of(latents, config_.statistics.mean);
}

Tensor WanAutoencoder::moments(const Tensor& pixels) const {
  const Tensors halves = through_encoder(pixels).chunk(2, 1);
  return at::cat({halves[0], halves[1].clamp(-30, 20)}, 1);
}

Tensor WanAutoencoder::encode(const Tensor& pixels) const {
  return normalised(moments(pixels).narrow(1, 0, latent_channels()));
}

Tensor WanAutoencoder::decode(const Tensor& latents) const {
  check_still_or_clip(latents, latent_channels());
  return through_decoder(denormalised(latents)).clamp_(-1, 1);
}

}  // namespace calotype
