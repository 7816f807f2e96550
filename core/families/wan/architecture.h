#pragma once

#include "core/formats/published_config.h"

namespace calotype::wan {

/// A token is this many latent cells each way, of one latent frame.
inline constexpr int64_t kPatch = 2;
inline constexpr int64_t kPublishedHeadSize = 128;

/// The sizes of a diffusers WanTransformer3DModel.
struct Architecture {
  int64_t input_channels = 0;
  int64_t channels = 0;  ///< of the latents
  int64_t text_width = 4096;
  int64_t heads = 0;
  int64_t head_size = kPublishedHeadSize;
  int64_t hidden = 0;  ///< of the feed-forward layers
  int64_t blocks = 0;
  int64_t time_features = 256;
  double epsilon = 1e-6;
  /// Not in the published networks: each token is also told where it is. From rotary positions alone, a small
  /// network takes too long to learn that.
  bool absolute_positions = false;

  /// Both throw InputError for what describes no such network. The authors' config lacks the text's width.
  static Architecture read(const PublishedConfig& config);
  static Architecture read_native(const PublishedConfig& config, int64_t text_width);
  Json to_config() const;
  Json to_native_config(const std::string& task) const;

  int64_t width() const { return heads * head_size; }
  bool operator==(const Architecture&) const = default;
};

}  // namespace calotype::wan
