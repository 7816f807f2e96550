#pragma once

#include "core/formats/published_config.h"

namespace calotype::sana {

/// The `timestep_scale` of a network whose time input is the noise level itself, as Sprint needs it.
inline constexpr double kUnitTimeScale = 0.001;

/// The sizes of a diffusers SanaTransformer2DModel. The defaults are those of keys that older configs omit.
struct Architecture {
  int64_t channels = 0;    ///< of a latent token
  int64_t text_width = 0;  ///< of the prompt's states
  int64_t width = 0;
  int64_t depth = 0;
  int64_t heads = 0;
  int64_t cross_heads = 0;
  double mlp_ratio = 2.5;
  double epsilon = 1e-6;
  int64_t sample_size = 32;                   ///< tokens along the side of a training picture
  std::optional<double> interpolation_scale;  ///< unset if there is no table of positions
  bool has_qk_norm = false;
  bool embeds_guidance = false;  ///< as a Sprint student does
  double guidance_scale = 0.1;
  double time_scale = 1;  ///< the time input is 1000 times this times the noise level

  /// Throws InputError for what describes no such network.
  static Architecture read(const PublishedConfig& config);
  /// diffusers' config.json
  Json to_config() const;
  int64_t hidden() const { return static_cast<int64_t>(mlp_ratio * static_cast<double>(width)); }
  /// That of the student of this teacher.
  Architecture as_student() const;
  bool operator==(const Architecture&) const = default;
};

}  // namespace calotype::sana
