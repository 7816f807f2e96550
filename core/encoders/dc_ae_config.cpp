#include "core/encoders/dc_ae_config.h"

#include "core/base/text.h"

namespace calotype {
namespace {

constexpr size_t kMostDcAeStages = 12;
constexpr int64_t kWidestDcAe = 65536;

std::vector<int64_t> read_attention_kernels(const PublishedConfig& config, const std::string& key) {
  std::vector<int64_t> kernels(config.length(key, 8));
  for (size_t scale = 0; scale < kernels.size(); ++scale) {
    kernels[scale] = config.entry(key, scale).size(key, 1, 63);
    if (kernels[scale] % 2 == 0) config.refuse(key, "odd kernel sizes");
  }
  return kernels;
}

/// `half` is "encoder" or "decoder". Only the decoder's keys can choose a norm and an activation.
DcAeStageConfig read_dc_ae_stage(const PublishedConfig& config, const std::string& half, size_t index) {
  const auto size = [&](const char* key, int64_t least, int64_t most) {
    return config.entry(half + key, index).size(half + key, least, most);
  };
  const auto is_second = [&](const char* key, const std::vector<std::string>& choices) {
    return config.entry(half + key, index).choice(half + key, choices) == choices[1];
  };
  const std::string scales = half + "_qkv_multiscales";
  return {.width = size("_block_out_channels", 1, kWidestDcAe),
          .blocks = size("_layers_per_block", index == 0 ? 0 : 1, 256),
          .has_attention = is_second("_block_types", {"ResBlock", "EfficientViTBlock"}),
          .kernels = read_attention_kernels(config.entry(scales, index), scales),
          .batch_norm = is_second("_norm_types", {"rms_norm", "batch_norm"}),
          .relu = is_second("_act_fns", {"silu", "relu"})};
}

std::vector<DcAeStageConfig> read_dc_ae_stages(const PublishedConfig& config, const std::string& half,
                                               const DcAeConfig& whole) {
  const std::string widths = half + "_block_out_channels";
  const size_t count = config.length(widths, kMostDcAeStages);
  if (count < 2) config.refuse(widths, "a list of 2 or more");
  std::vector<DcAeStageConfig> stages;
  for (size_t index = 0; index < count; ++index) {
    const DcAeStageConfig stage = read_dc_ae_stage(config, half, index);
    if (stage.has_attention && stage.width % whole.head_size != 0) {
      config.refuse(widths, "multiples of attention_head_dim where there is attention");
    }
    // The shortcuts average or repeat whole groups of channels.
    if (index > 0 && stages.back().blocks > 0 && 4 * stages.back().width % stage.width != 0) {
      config.refuse(widths, "widths that each divide 4 times the one before");
    }
    stages.push_back(stage);
  }
  return stages;
}

}  // namespace

DcAeConfig DcAeConfig::read(const PublishedConfig& config) {
  config.choice("_class_name", {"AutoencoderDC"});
  DcAeConfig result = {
      .image_channels = config.size("in_channels", 1, 4, 3),
      .latent_channels = config.size("latent_channels", 1, kWidestDcAe),
      .head_size = config.size("attention_head_dim", 1, kWidestDcAe, 32),
      .scaling_factor = config.positive("scaling_factor", 1e6, 1.0),
      .relu_before_output = config.choice("decoder_conv_act_fn", {"relu", "silu"}) == "relu"};
  result.encoder = {.stages = read_dc_ae_stages(config, "encoder", result),
                    .shuffles = config.text("downsample_block_type", "pixel_unshuffle") == "pixel_unshuffle",
                    .latent_shortcut = config.flag("encoder_out_shortcut", true)};
  result.decoder = {.stages = read_dc_ae_stages(config, "decoder", result),
                    .shuffles = config.text("upsample_block_type", "pixel_shuffle") != "interpolate",
                    .latent_shortcut = config.flag("decoder_in_shortcut", true)};
  if (result.encoder.stages.size() != result.decoder.stages.size()) {
    config.refuse("decoder_block_out_channels", "as long as encoder_block_out_channels");
  }
  for (const DcAeHalfConfig* half : {&result.encoder, &result.decoder}) {
    const int64_t last = half->stages.back().width;
    if (half->latent_shortcut && last % result.latent_channels != 0) {
      config.refuse("latent_channels", cat("a divisor of the last width, ", last));
    }
  }
  return result;
}

}  // namespace calotype
