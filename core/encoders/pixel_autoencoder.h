#pragma once

#include "core/encoders/autoencoder.h"

namespace calotype {

/// No weights and no loss: each square of patch x patch pixels becomes the channels of one latent cell.
class PixelAutoencoder : public Autoencoder {
 public:
  PixelAutoencoder(int64_t channels, int64_t patch) : channels_(channels), patch_(patch) {}
  static Json description(int64_t channels, int64_t patch);

  int64_t image_channels() const override { return channels_; }
  int64_t latent_channels() const override { return channels_ * patch_ * patch_; }
  int64_t compression() const override { return patch_; }
  int64_t frame_stride() const override { return 1; }
  std::string encoding_settings() const override { return to_json_text(description(channels_, patch_)); }
  Tensor encode(const Tensor& pixels) const override;
  Tensor decode(const Tensor& latents) const override;

 private:
  int64_t channels_;
  int64_t patch_;
};

}  // namespace calotype
