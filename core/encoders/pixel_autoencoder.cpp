#include "core/encoders/pixel_autoencoder.h"

namespace calotype {

Json PixelAutoencoder::description(int64_t channels, int64_t patch) {
  return {{"type", "pixels"}, {"channels", channels}, {"patch", patch}};
}

Tensor PixelAutoencoder::encode(const Tensor& pixels) const {
  if (pixels.dim() == 5)
    return at::pixel_unshuffle(pixels.to(at::kFloat).transpose(1, 2), patch_).transpose(1, 2);
  return at::pixel_unshuffle(pixels.to(at::kFloat), patch_);
}

Tensor PixelAutoencoder::decode(const Tensor& latents) const {
  if (latents.dim() == 5)
    return at::pixel_shuffle(latents.to(at::kFloat).transpose(1, 2), patch_).transpose(1, 2);
  return at::pixel_shuffle(latents.to(at::kFloat), patch_);
}

}  // namespace calotype
