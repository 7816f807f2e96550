#pragma once

#include <array>
#include <vector>

#include "core/formats/published_config.h"

namespace calotype::wan_ae {

inline constexpr const char* kClassName = "AutoencoderKLWan";
inline constexpr size_t kLevels = 4;
inline constexpr int64_t kColours = 3;
inline constexpr int64_t kFrameStride = 4;

/// Whether the step from a level to the next halves the frames as well as the sides.
constexpr bool halves_frames(size_t level) {
  return level == 1 || level == 2;
}

struct NetworkConfig {
  int64_t patch = 1;  ///< the side of the squares of pixels that are folded into channels first
  int64_t latent_channels = 0;
  int64_t encoder_width = 0;
  int64_t decoder_width = 0;
  std::array<int64_t, kLevels> multipliers = {1, 2, 4, 4};  ///< of those widths, from the pixels down
  int64_t blocks = 0;          ///< at each level of the encoder. The decoder has one more.
  bool has_shortcuts = false;  ///< around each level, as in 2.2

  /// From diffusers' keys. Throws InputError for what describes no such network.
  static NetworkConfig read(const PublishedConfig& config);
  int64_t folded_channels() const { return kColours * patch * patch; }
  int64_t compression() const { return patch << (kLevels - 1); }
};

/// Of each latent channel.
struct Statistics {
  std::vector<double> mean;
  std::vector<double> deviation;
};

/// A diffusers AutoencoderKLWan.
struct Config {
  NetworkConfig network;
  Statistics statistics;

  /// Without statistics it takes those of the published model with as many channels. Throws InputError.
  static Config read(const PublishedConfig& config);
  /// With every key that diffusers writes.
  Json to_json() const;
};

}  // namespace calotype::wan_ae
