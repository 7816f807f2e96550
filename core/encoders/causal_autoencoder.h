#pragma once

#include "core/encoders/published_autoencoder.h"
#include "core/encoders/wan_ae_network.h"

namespace calotype {

/// Wan's causal network, without a meaning for its latents. It takes clips of 4 k + 1 frames, and stills,
/// which have no axis of frames. A clip goes through a few frames at a time, so without gradients only the
/// result grows with its length.
class CausalAutoencoder : public PublishedAutoencoder {
 public:
  const wan_ae::NetworkConfig& network() const { return network_; }
  int64_t image_channels() const final { return wan_ae::kColours; }
  int64_t latent_channels() const final { return network_.latent_channels; }
  int64_t frame_stride() const final { return wan_ae::kFrameStride; }

 protected:
  CausalAutoencoder(const wan_ae::NetworkConfig& network, std::optional<Tiling> tiling);

  /// -> 2 latent_channels. These three throw InputError for a shape that does not fit.
  Tensor through_encoder(const Tensor& pixels) const;
  /// Not clamped. It computes in `dtype`, or else in that of its weights.
  Tensor through_decoder(const Tensor& latents, std::optional<at::ScalarType> dtype = {}) const;
  static void check_still_or_clip(const Tensor& x, int64_t channels);

 private:
  Module& encoder_half() const final { return encoder_; }
  Module& decoder_half() const final { return decoder_; }

  wan_ae::NetworkConfig network_;
  wan_ae::Encoder& encoder_;
  wan_ae::Decoder& decoder_;
  const wan_ae::CausalConv& after_encoder_;
  const wan_ae::CausalConv& before_decoder_;
};

}  // namespace calotype
