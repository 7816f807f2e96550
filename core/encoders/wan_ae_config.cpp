#include "core/encoders/wan_ae_config.h"

#include "core/base/text.h"

namespace calotype::wan_ae {
namespace {

constexpr int64_t kWidestLevel = 65536;

/// The authors keep these in their code, so their files lack them.
std::optional<Statistics> published_statistics(int64_t channels) {
  if (channels == 16) {
    return Statistics{.mean = {-0.7571, -0.7089, -0.9113, 0.1075, -0.1745, 0.9653, -0.1517, 1.5508, 0.4134,
                               -0.0715, 0.5517, -0.3632, -0.1922, -0.9497, 0.2503, -0.2921},
                      .deviation = {2.8184, 1.4541, 2.3275, 2.6558, 1.2196, 1.7708, 2.6052, 2.0743, 3.2687,
                                    2.1526, 2.8652, 1.5579, 1.6382, 1.1253, 2.8251, 1.916}};
  }
  if (channels == 48) {
    return Statistics{
        .mean = {-0.2289, -0.0052, -0.1323, -0.2339, -0.2799, 0.0174,  0.1838,  0.1557,  -0.1382, 0.0542,
                 0.2813,  0.0891,  0.157,   -0.0098, 0.0375,  -0.1825, -0.2246, -0.1207, -0.0698, 0.5109,
                 0.2665,  -0.2108, -0.2158, 0.2502,  -0.2055, -0.0322, 0.1109,  0.1567,  -0.0729, 0.0899,
                 -0.2799, -0.123,  -0.0313, -0.1649, 0.0117,  0.0723,  -0.2839, -0.2083, -0.052,  0.3748,
                 0.0152,  0.1957,  0.1433,  -0.2944, 0.3573,  -0.0548, -0.1681, -0.0667},
        .deviation = {0.4765, 1.0364, 0.4514, 1.1677, 0.5313, 0.499,  0.4818, 0.5013, 0.8158, 1.0344,
                      0.5894, 1.0901, 0.6885, 0.6165, 0.8454, 0.4978, 0.5759, 0.3523, 0.7135, 0.6804,
                      0.5833, 1.4146, 0.8986, 0.5659, 0.7069, 0.5338, 0.4889, 0.4917, 0.4069, 0.4999,
                      0.6866, 0.4093, 0.5709, 0.6065, 0.6415, 0.4944, 0.5726, 1.2042, 0.5458, 1.6887,
                      0.3971, 1.06,   0.3943, 0.5537, 0.5444, 0.4089, 0.7468, 0.7744}};
  }
  return std::nullopt;
}

void check_levels(const PublishedConfig& config) {
  if (config.has("dim_mult") && config.length("dim_mult", 64) != kLevels)
    config.refuse("dim_mult", cat("a list of ", kLevels));
  if (config.length("attn_scales", 64) > 0) config.refuse("attn_scales", "empty");
  const std::string key = "temperal_downsample";  // sic
  for (size_t level = 0; level + 1 < kLevels; ++level) {
    if (config.entry(key, level).flag(key, halves_frames(level)) != halves_frames(level))
      config.refuse(key, "[false, true, true]");
  }
}

/// The shortcuts around the levels average or repeat whole groups of channels.
bool suits_shortcuts(const std::array<int64_t, kLevels>& multipliers) {
  int64_t finer = 1;
  for (size_t level = 0; level < kLevels; ++level) {
    const bool is_last = level + 1 == kLevels;
    const int64_t folded = is_last ? 1 : halves_frames(level) ? 8 : 4;
    if (finer * folded % multipliers[level] != 0) return false;
    finer = multipliers[level];
    // On its way up this level makes the resolution of the one before, from the width of the one after.
    const int64_t coarser = multipliers[is_last ? level : level + 1];
    if (level > 0 && finer * (halves_frames(level - 1) ? 8 : 4) % coarser != 0) return false;
  }
  return true;
}

}  // namespace

NetworkConfig NetworkConfig::read(const PublishedConfig& config) {
  check_levels(config);
  NetworkConfig network = {.patch = config.size("patch_size", 1, 2, 1),
                           .latent_channels = config.size("z_dim", 1, kWidestLevel),
                           .encoder_width = config.size("base_dim", 2, kWidestLevel),
                           .blocks = config.size("num_res_blocks", 1, 64, 2),
                           .has_shortcuts = config.flag("is_residual", false)};
  network.decoder_width = config.size("decoder_base_dim", 2, kWidestLevel, network.encoder_width);
  for (const char* key : {"in_channels", "out_channels"})
    config.size(key, network.folded_channels(), network.folded_channels(), network.folded_channels());
  for (size_t level = 0; level < kLevels; ++level)
    network.multipliers[level] =
        config.entry("dim_mult", level).size("dim_mult", 1, 64, network.multipliers[level]);
  if (network.has_shortcuts && !suits_shortcuts(network.multipliers))
    config.refuse("dim_mult", "widths that fold into each other, such as [1, 2, 4, 4]");
  return network;
}

Config Config::read(const PublishedConfig& config) {
  config.choice("_class_name", {kClassName});
  const NetworkConfig network = NetworkConfig::read(config);
  const auto channels = static_cast<size_t>(network.latent_channels);
  if (!config.has("latents_mean") && !config.has("latents_std")) {
    const std::optional<Statistics> published = published_statistics(network.latent_channels);
    if (!published)
      config.refuse("z_dim", "16 or 48 unless a config.json gives latents_mean and latents_std");
    return {network, *published};
  }
  for (const char* key : {"latents_mean", "latents_std"}) {
    if (config.length(key, kWidestLevel) != channels)
      config.refuse(key, cat("a list of ", channels, " numbers"));
  }
  Statistics statistics;
  for (size_t channel = 0; channel < channels; ++channel) {
    statistics.mean.push_back(config.entry("latents_mean", channel).number("latents_mean"));
    statistics.deviation.push_back(config.entry("latents_std", channel).positive("latents_std", 1e6));
  }
  return {network, statistics};
}

Json Config::to_json() const {
  const bool has_own_width = network.decoder_width != network.encoder_width;
  return {{"_class_name", kClassName},
          {"attn_scales", Json::array()},
          {"base_dim", network.encoder_width},
          {"decoder_base_dim", has_own_width ? Json(network.decoder_width) : Json()},
          {"dim_mult", network.multipliers},
          {"dropout", 0.0},
          {"in_channels", network.folded_channels()},
          {"is_residual", network.has_shortcuts},
          {"latents_mean", statistics.mean},
          {"latents_std", statistics.deviation},
          {"num_res_blocks", network.blocks},
          {"out_channels", network.folded_channels()},
          {"patch_size", network.patch > 1 ? Json(network.patch) : Json()},
          {"scale_factor_spatial", network.compression()},
          {"scale_factor_temporal", kFrameStride},
          {"temperal_downsample", {halves_frames(0), halves_frames(1), halves_frames(2)}},
          {"z_dim", network.latent_channels}};
}

}  // namespace calotype::wan_ae
