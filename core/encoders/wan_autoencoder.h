#pragma once

#include "core/encoders/published_autoencoder.h"
#include "core/encoders/wan_ae_files.h"
#include "core/encoders/wan_ae_network.h"

namespace calotype {

/// The causal autoencoders of Wan 2.1 and 2.2. A latent is the posterior's mean, with each channel
/// normalised. They take clips of 4 k + 1 frames, and stills, which have no axis of frames. A clip goes
/// through a few frames at a time, so without gradients only the result grows with its length.
class WanAutoencoder : public PublishedAutoencoder {
 public:
  explicit WanAutoencoder(const wan_ae::Config& config, std::optional<Tiling> tiling = {});
  /// From what open_wan_autoencoder takes, with the replacements that `description` names. Throws InputError.
  static std::shared_ptr<WanAutoencoder> load(const fs::path& path, const Placement& placement,
                                              std::optional<Tiling> tiling = {},
                                              const Json& description = {});

  int64_t image_channels() const override { return wan_ae::kColours; }
  int64_t latent_channels() const override { return config_.network.latent_channels; }
  int64_t frame_stride() const override { return wan_ae::kFrameStride; }
  std::string encoding_settings() const override;
  Tensor encode(const Tensor& pixels) const override;
  /// Clamped to [-1, 1].
  Tensor decode(const Tensor& latents) const override;

  /// The posterior's mean and then its log-variance, along the channels and not normalised.
  Tensor moments(const Tensor& pixels) const;
  /// Between the posterior's scale and the generator's, for [n, latent_channels, ...] on any device.
  Tensor normalised(const Tensor& raw) const;
  Tensor denormalised(const Tensor& latents) const;

 private:
  Module& encoder_half() const override { return encoder_; }
  Module& decoder_half() const override { return decoder_; }

  wan_ae::Config config_;
  wan_ae::Encoder& encoder_;
  wan_ae::Decoder& decoder_;
  const wan_ae::CausalConv& after_encoder_;
  const wan_ae::CausalConv& before_decoder_;
};

}  // namespace calotype
