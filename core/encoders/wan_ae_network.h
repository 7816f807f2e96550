#pragma once

#include "core/encoders/wan_ae_blocks.h"
#include "core/encoders/wan_ae_config.h"

// The halves of Wan's autoencoders. They know nothing of latent statistics or of the pixels' range, and each
// call takes one chunk from Stream::map.
namespace calotype::wan_ae {

/// The layers of one resolution, and the step to the next if there is one.
template <class Step>
struct Level {
  std::vector<const ResBlock*> blocks;
  const Step* step = nullptr;
  int64_t width = 0;
  int64_t frames = 1;  ///< that the step makes one of, or makes of one
};

class Encoder : public Module {
 public:
  explicit Encoder(const NetworkConfig& config);
  /// [B, 3, 1 or 4, H, W] -> [B, 2 z, 1, h, w]
  Tensor forward(const Tensor& pixels, Stream& stream) const;

 private:
  NetworkConfig config_;
  const CausalConv& conv_in_;
  std::vector<Level<Down>> levels_;
  const Middle& middle_;
  const Norm& norm_out_;
  const CausalConv& conv_out_;
};

class Decoder : public Module {
 public:
  explicit Decoder(const NetworkConfig& config);
  /// [B, z, 1, h, w] -> [B, 3, 1 or 4, H, W]
  Tensor forward(const Tensor& latents, Stream& stream) const;

 private:
  NetworkConfig config_;
  const CausalConv& conv_in_;
  const Middle& middle_;
  std::vector<Level<Up>> levels_;
  const Norm& norm_out_;
  const CausalConv& conv_out_;
};

/// The names that diffusers gives to a level's layers within their half. The step comes after the blocks.
std::string encoder_layer_name(const NetworkConfig& config, size_t level, int64_t index);
std::string decoder_layer_name(const NetworkConfig& config, size_t level, int64_t index);

}  // namespace calotype::wan_ae
