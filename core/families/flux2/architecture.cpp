#include "core/families/flux2/architecture.h"

#include <numeric>

namespace calotype::flux2 {
namespace {

std::vector<int64_t> read_rotary_channels(const PublishedConfig& config, int64_t head_size) {
  const std::string key = "axes_dims_rope";
  std::vector<int64_t> channels(config.length(key, kAxes));
  for (size_t axis = 0; axis < channels.size(); ++axis) {
    channels[axis] = config.entry(key, axis).size(key, 2, head_size);
    if (channels[axis] % 2 != 0) config.refuse(key, "even numbers");
  }
  if (std::ssize(channels) != kAxes || std::reduce(channels.begin(), channels.end()) != head_size)
    config.refuse(key, "four numbers that add up to attention_head_dim");
  return channels;
}

}  // namespace

Architecture Architecture::read(const PublishedConfig& config) {
  constexpr int64_t kWidest = 1 << 20;
  config.choice("_class_name", {"Flux2Transformer2DModel"});
  if (config.flag("guidance_embeds", true)) config.refuse("guidance_embeds", "false, as in the klein models");
  config.size("patch_size", 1, 1, 1);
  Architecture sizes = {.channels = config.size("in_channels", 1, kWidest),
                        .text_width = config.size("joint_attention_dim", 1, kWidest),
                        .heads = config.size("num_attention_heads", 1, 1024),
                        .head_size = config.size("attention_head_dim", 2 * kAxes, 1024),
                        .double_blocks = config.size("num_layers", 0, 1024),
                        .single_blocks = config.size("num_single_layers", 0, 1024)};
  config.size("out_channels", sizes.channels, sizes.channels, sizes.channels);
  sizes.hidden =
      static_cast<int64_t>(static_cast<double>(sizes.width()) * config.positive("mlp_ratio", 64, 3.0));
  sizes.rotary_channels = read_rotary_channels(config, sizes.head_size);
  sizes.time_features = config.size("timestep_guidance_channels", 2, kWidest, sizes.time_features);
  if (sizes.time_features % 2 != 0) config.refuse("timestep_guidance_channels", "even");
  sizes.theta = config.positive("rope_theta", 1e12, sizes.theta);
  sizes.epsilon = config.positive("eps", 1, sizes.epsilon);
  return sizes;
}

Json Architecture::to_config() const {
  return {{"_class_name", "Flux2Transformer2DModel"},
          {"attention_head_dim", head_size},
          {"axes_dims_rope", rotary_channels},
          {"eps", epsilon},
          {"guidance_embeds", false},
          {"in_channels", channels},
          {"joint_attention_dim", text_width},
          {"mlp_ratio", static_cast<double>(hidden) / static_cast<double>(width())},
          {"num_attention_heads", heads},
          {"num_layers", double_blocks},
          {"num_single_layers", single_blocks},
          {"patch_size", 1},
          {"rope_theta", theta},
          {"timestep_guidance_channels", time_features}};
}

}  // namespace calotype::flux2
