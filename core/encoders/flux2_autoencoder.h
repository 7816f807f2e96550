#pragma once

#include "core/encoders/kl_blocks.h"
#include "core/encoders/published_autoencoder.h"
#include "core/formats/published_config.h"

namespace calotype {

/// A diffusers AutoencoderKLFlux2.
struct Flux2AutoencoderConfig {
  kl::HalfConfig encoder;
  kl::HalfConfig decoder;
  double statistics_epsilon = 0;

  /// Throws InputError for what describes no such network.
  static Flux2AutoencoderConfig read(const PublishedConfig& config);
};

/// FLUX.2's autoencoder. A latent is the posterior's mean, with each 2 x 2 cells folded into channels and
/// each channel normalised by stored statistics. One cell of it is one token of the transformer.
class Flux2Autoencoder : public PublishedAutoencoder {
 public:
  explicit Flux2Autoencoder(const Flux2AutoencoderConfig& config, std::optional<Tiling> tiling = {});
  /// From a local folder, with the replacements that `description` names. Throws InputError.
  static std::shared_ptr<Flux2Autoencoder> load(const fs::path& path, const Placement& placement,
                                                std::optional<Tiling> tiling = {},
                                                const Json& description = {});

  int64_t image_channels() const override { return config_.encoder.inputs; }
  int64_t latent_channels() const override { return mean_.shape[0]; }
  std::string encoding_settings() const override;
  Tensor encode(const Tensor& pixels) const override;
  Tensor decode(const Tensor& latents) const override;

 private:
  Module& encoder_half() const override { return encoder_; }
  Module& decoder_half() const override { return decoder_; }
  /// Both [latent_channels, 1, 1], fp32
  Tensor mean() const;
  Tensor deviation() const;

  Flux2AutoencoderConfig config_;
  kl::Encoder& encoder_;
  kl::Decoder& decoder_;
  const Conv2d& after_encoder_;
  const Conv2d& before_decoder_;
  const Parameter& mean_;
  const Parameter& variance_;
};

}  // namespace calotype
