#pragma once

#include <vector>

#include "core/formats/published_config.h"

namespace calotype::flux2 {

/// A token's coordinates are (picture, row, column, place in the text).
inline constexpr int64_t kAxes = 4;

/// The sizes of a diffusers Flux2Transformer2DModel. The defaults are those of every published model.
struct Architecture {
  int64_t channels = 0;    ///< of a latent token
  int64_t text_width = 0;  ///< of the prompt's states
  int64_t heads = 0;
  int64_t head_size = 0;
  int64_t hidden = 0;  ///< of the feed-forward layers, after their gate
  int64_t double_blocks = 0;
  int64_t single_blocks = 0;
  std::vector<int64_t> rotary_channels;  ///< each axis's share of a head
  int64_t time_features = 256;
  double theta = 2000;
  double epsilon = 1e-6;

  /// Throws InputError for what describes no such network.
  static Architecture read(const PublishedConfig& config);
  /// diffusers' config.json
  Json to_config() const;
  int64_t width() const { return heads * head_size; }
  bool operator==(const Architecture&) const = default;
};

}  // namespace calotype::flux2
