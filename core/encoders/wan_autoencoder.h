#pragma once

#include "core/encoders/causal_autoencoder.h"
#include "core/encoders/wan_ae_files.h"

namespace calotype {

/// The causal autoencoders of Wan 2.1 and 2.2. A latent is the posterior's mean, with each channel
/// normalised.
class WanAutoencoder : public CausalAutoencoder {
 public:
  explicit WanAutoencoder(const wan_ae::Config& config, std::optional<Tiling> tiling = {});
  /// From what open_wan_autoencoder takes, with the replacements that `description` names. Throws InputError.
  static std::shared_ptr<WanAutoencoder> load(const fs::path& path, const Placement& placement,
                                              std::optional<Tiling> tiling = {},
                                              const Json& description = {});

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
  wan_ae::Config config_;
};

}  // namespace calotype
