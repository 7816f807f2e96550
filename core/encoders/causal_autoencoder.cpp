#include "core/encoders/causal_autoencoder.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {

CausalAutoencoder::CausalAutoencoder(const wan_ae::NetworkConfig& network, std::optional<Tiling> tiling)
    : PublishedAutoencoder(network.compression(), tiling),
      network_(network),
      encoder_(add<wan_ae::Encoder>("encoder", network)),
      decoder_(add<wan_ae::Decoder>("decoder", network)),
      after_encoder_(add<wan_ae::CausalConv>("quant_conv", 2 * network.latent_channels,
                                             2 * network.latent_channels, 1, 1)),
      before_decoder_(add<wan_ae::CausalConv>("post_quant_conv", network.latent_channels,
                                              network.latent_channels, 1, 1)) {}

void CausalAutoencoder::check_still_or_clip(const Tensor& x, int64_t channels) {
  if ((x.dim() == 4 || x.dim() == 5) && x.size(1) == channels && x.numel() > 0) return;
  throw InputError(cat("The autoencoder needs [n, ", channels, ", height, width] or [n, ", channels,
                       ", frames, height, width], not ", format_shape(x.sizes().vec()), "."));
}

Tensor CausalAutoencoder::through_encoder(const Tensor& pixels) const {
  check_still_or_clip(pixels, image_channels());
  if (pixels.dim() == 4) return through_encoder(pixels.unsqueeze(2)).squeeze(2);
  if (const int64_t extra = (pixels.size(2) - 1) % frame_stride(); extra != 0) {
    throw InputError(cat("The autoencoder needs clips of ", frame_stride(), " k + 1 frames, not ",
                         pixels.size(2), ". Use ", pixels.size(2) - extra, " or ",
                         pixels.size(2) - extra + frame_stride(), "."));
  }
  const auto step = [&](const Tensor& chunk, wan_ae::Stream& stream) {
    return after_encoder_.slide(encoder_.forward(placed(chunk), stream));
  };
  return run_encoder(pixels,
                     [&](const Tensor& tile) { return wan_ae::Stream::map(tile, frame_stride(), 1, step); });
}

Tensor CausalAutoencoder::through_decoder(const Tensor& latents, std::optional<at::ScalarType> dtype) const {
  check_still_or_clip(latents, latent_channels());
  if (latents.dim() == 4) return through_decoder(latents.unsqueeze(2), dtype).squeeze(2);
  const auto step = [&](const Tensor& chunk, wan_ae::Stream& stream) {
    const Tensor z = placed(chunk);
    return decoder_.forward(before_decoder_.slide(z.to(dtype.value_or(z.scalar_type()))), stream);
  };
  return run_decoder(latents,
                     [&](const Tensor& tile) { return wan_ae::Stream::map(tile, 1, frame_stride(), step); });
}

}  // namespace calotype
