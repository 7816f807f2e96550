#include "core/encoders/wan_autoencoder.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

void check_still_or_clip(const Tensor& x, int64_t channels) {
  if ((x.dim() == 4 || x.dim() == 5) && x.size(1) == channels && x.numel() > 0) return;
  throw InputError(cat("The autoencoder needs [n, ", channels, ", height, width] or [n, ", channels,
                       ", frames, height, width], not ", format_shape(x.sizes().vec()), "."));
}

/// In fp32, to be broadcast over `x`.
Tensor along_channels_of(const Tensor& x, const std::vector<double>& values) {
  Shape shape(x.dim() - 1, 1);
  shape[0] = -1;
  return at::tensor(values, at::kDouble).to(x.device(), at::kFloat).view(shape);
}

}  // namespace

WanAutoencoder::WanAutoencoder(const wan_ae::Config& config, std::optional<Tiling> tiling)
    : PublishedAutoencoder(config.network.compression(), tiling),
      config_(config),
      encoder_(add<wan_ae::Encoder>("encoder", config.network)),
      decoder_(add<wan_ae::Decoder>("decoder", config.network)),
      after_encoder_(add<wan_ae::CausalConv>("quant_conv", 2 * config.network.latent_channels,
                                             2 * config.network.latent_channels, 1, 1)),
      before_decoder_(add<wan_ae::CausalConv>("post_quant_conv", config.network.latent_channels,
                                              config.network.latent_channels, 1, 1)) {}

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
  check_still_or_clip(pixels, image_channels());
  if (pixels.dim() == 4) return moments(pixels.unsqueeze(2)).squeeze(2);
  if (const int64_t extra = (pixels.size(2) - 1) % frame_stride(); extra != 0) {
    throw InputError(cat("The autoencoder needs clips of ", frame_stride(), " k + 1 frames, not ",
                         pixels.size(2), ". Use ", pixels.size(2) - extra, " or ",
                         pixels.size(2) - extra + frame_stride(), "."));
  }
  const auto step = [&](const Tensor& chunk, wan_ae::Stream& stream) {
    return after_encoder_.slide(encoder_.forward(placed(chunk), stream));
  };
  const Tensors halves = run_encoder(pixels, [&](const Tensor& tile) {
                           return wan_ae::Stream::map(tile, frame_stride(), 1, step);
                         }).chunk(2, 1);
  return at::cat({halves[0], halves[1].clamp(-30, 20)}, 1);
}

Tensor WanAutoencoder::encode(const Tensor& pixels) const {
  return normalised(moments(pixels).narrow(1, 0, latent_channels()));
}

Tensor WanAutoencoder::decode(const Tensor& latents) const {
  check_still_or_clip(latents, latent_channels());
  if (latents.dim() == 4) return decode(latents.unsqueeze(2)).squeeze(2);
  const auto step = [&](const Tensor& chunk, wan_ae::Stream& stream) {
    return decoder_.forward(before_decoder_.slide(placed(chunk)), stream);
  };
  const Tensor pixels = run_decoder(denormalised(latents), [&](const Tensor& tile) {
    return wan_ae::Stream::map(tile, 1, frame_stride(), step);
  });
  return pixels.clamp_(-1, 1);
}

}  // namespace calotype
