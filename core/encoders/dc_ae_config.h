#pragma once

#include <vector>

#include "core/formats/published_config.h"

namespace calotype {

/// One resolution of the encoder or the decoder.
struct DcAeStageConfig {
  int64_t width = 0;
  int64_t blocks = 0;
  bool has_attention = false;    ///< ViT blocks rather than ResBlocks
  std::vector<int64_t> kernels;  ///< of the attention's further scales
  bool batch_norm = false;       ///< rather than RMS
  bool relu = false;             ///< rather than SiLU
};

/// The encoder or the decoder.
struct DcAeHalfConfig {
  std::vector<DcAeStageConfig> stages;  ///< from the pixels' resolution down
  bool shuffles = true;                 ///< resamples by pixel shuffle, rather than by stride or by repeating
  bool latent_shortcut = true;
};

/// A diffusers AutoencoderDC.
struct DcAeConfig {
  int64_t image_channels = 0;
  int64_t latent_channels = 0;
  int64_t head_size = 0;
  double scaling_factor = 0;
  DcAeHalfConfig encoder;
  DcAeHalfConfig decoder;
  bool relu_before_output = true;

  /// Throws InputError for what describes no network.
  static DcAeConfig read(const PublishedConfig& config);
  int64_t compression() const { return int64_t{1} << (encoder.stages.size() - 1); }
};

}  // namespace calotype
