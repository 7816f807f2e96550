#pragma once

#include <optional>

#include "core/encoders/dc_ae_blocks.h"
#include "core/encoders/published_autoencoder.h"

namespace calotype {

class DcAeEncoder : public Module {
 public:
  explicit DcAeEncoder(const DcAeConfig& config);

  /// Pixels -> latents, unscaled.
  Tensor forward(const Tensor& pixels) const;
  /// Stops after a stage.
  Tensor through_stage(const Tensor& pixels, size_t last) const;

 private:
  int64_t shortcut_channels_;  // 0 for none
  const Conv2d* conv_in_ = nullptr;
  const dc_ae::Down* down_in_ = nullptr;  // in its place, when stage 0 has no blocks
  std::vector<const dc_ae::Stage*> stages_;
  Conv2d& conv_out_;
};

class DcAeDecoder : public Module {
 public:
  explicit DcAeDecoder(const DcAeConfig& config);

  /// Unscaled latents -> pixels.
  Tensor forward(const Tensor& latents) const;
  /// Stops after a stage. They run from the highest down.
  Tensor through_stage(const Tensor& latents, size_t last) const;

 private:
  int64_t shortcut_channels_;  // 0 for none
  bool relu_;
  Conv2d& conv_in_;
  std::vector<const dc_ae::Stage*> stages_;
  const ChannelNorm* norm_out_ = nullptr;
  const Conv2d* conv_out_ = nullptr;
  const dc_ae::Up* up_out_ = nullptr;  // in its place, when stage 0 has no blocks
};

/// The deep compression autoencoder of Sana and NiT. It is deterministic: a latent is the encoder's output
/// times the scaling factor. The sides of a picture must be multiples of the compression.
class DcAe : public PublishedAutoencoder {
 public:
  explicit DcAe(const DcAeConfig& config, std::optional<Tiling> tiling = {});
  /// For load_autoencoder. `path` is a diffusers folder or a hub name.
  static Json description(const std::string& path, std::optional<Tiling> tiling = {});
  /// From a local folder, with the replacements that `description` names. Throws InputError.
  static std::shared_ptr<DcAe> load(const fs::path& path, const Placement& placement,
                                    std::optional<Tiling> tiling = {}, const Json& description = {});

  int64_t image_channels() const override { return config_.image_channels; }
  int64_t latent_channels() const override { return config_.latent_channels; }
  std::string encoding_settings() const override;
  Tensor encode(const Tensor& pixels) const override;
  Tensor decode(const Tensor& latents) const override;

  const DcAeEncoder& encoder() const { return encoder_; }
  const DcAeDecoder& decoder() const { return decoder_; }

 private:
  Module& encoder_half() const override { return encoder_; }
  Module& decoder_half() const override { return decoder_; }

  DcAeConfig config_;
  DcAeEncoder& encoder_;
  DcAeDecoder& decoder_;
};

}  // namespace calotype
