#include "core/families/wan/architecture.h"

#include <array>

namespace calotype::wan {
namespace {

constexpr int64_t kWidest = 1 << 20;
constexpr const char* kAbsolutePositions = "absolute_positions";
constexpr std::array<int64_t, 3> kPatchSize = {1, kPatch, kPatch};

/// What both layouts spell alike.
Architecture with_common_sizes(Architecture sizes, const PublishedConfig& config) {
  sizes.hidden = config.size("ffn_dim", 1, kWidest);
  sizes.blocks = config.size("num_layers", 1, 1024);
  sizes.time_features = config.size("freq_dim", 2, kWidest, sizes.time_features);
  if (sizes.time_features % 2 != 0) config.refuse("freq_dim", "even");
  sizes.epsilon = config.positive("eps", 1, sizes.epsilon);
  for (size_t axis = 0; axis < kPatchSize.size(); ++axis)
    config.entry("patch_size", axis).size("patch_size", kPatchSize[axis], kPatchSize[axis], kPatchSize[axis]);
  if (!config.flag("cross_attn_norm", true)) config.refuse("cross_attn_norm", "true");
  sizes.absolute_positions = config.flag(kAbsolutePositions, false);
  return sizes;
}

}  // namespace

Architecture Architecture::read(const PublishedConfig& config) {
  config.choice("_class_name", {"WanTransformer3DModel"});
  config.choice("qk_norm", {"rms_norm_across_heads"});
  if (config.has("image_dim"))
    config.refuse(
        "image_dim",
        "null (Wan 2.1's image-to-video models have a CLIP branch, which is not supported; use Wan 2.2's)");
  Architecture sizes = {.input_channels = config.size("in_channels", 1, kWidest),
                        .text_width = config.size("text_dim", 1, kWidest),
                        .heads = config.size("num_attention_heads", 1, 1024),
                        .head_size = config.size("attention_head_dim", 6, 1024)};
  if (sizes.head_size % 2 != 0) config.refuse("attention_head_dim", "even");
  sizes.channels = config.size("out_channels", 1, sizes.input_channels, sizes.input_channels);
  return with_common_sizes(sizes, config);
}

Architecture Architecture::read_native(const PublishedConfig& config, int64_t text_width) {
  Architecture sizes = {.input_channels = config.size("in_dim", 1, kWidest),
                        .text_width = text_width,
                        .heads = config.size("num_heads", 1, 1024)};
  const int64_t width = config.size("dim", 6 * sizes.heads, kWidest);
  if (width % (2 * sizes.heads) != 0) config.refuse("dim", "a multiple of twice num_heads");
  sizes.head_size = width / sizes.heads;
  sizes.channels = config.size("out_dim", 1, sizes.input_channels);
  return with_common_sizes(sizes, config);
}

Json Architecture::to_config() const {
  Json config = {{"_class_name", "WanTransformer3DModel"},
                 {"attention_head_dim", head_size},
                 {"cross_attn_norm", true},
                 {"eps", epsilon},
                 {"ffn_dim", hidden},
                 {"freq_dim", time_features},
                 {"in_channels", input_channels},
                 {"num_attention_heads", heads},
                 {"num_layers", blocks},
                 {"out_channels", channels},
                 {"patch_size", kPatchSize},
                 {"qk_norm", "rms_norm_across_heads"},
                 {"rope_max_seq_len", 1024},
                 {"text_dim", text_width}};
  if (absolute_positions) config[kAbsolutePositions] = true;
  return config;
}

Json Architecture::to_native_config(const std::string& task) const {
  Json config = {
      {"_class_name", "WanModel"}, {"dim", width()},           {"eps", epsilon},     {"ffn_dim", hidden},
      {"freq_dim", time_features}, {"in_dim", input_channels}, {"model_type", task}, {"num_heads", heads},
      {"num_layers", blocks},      {"out_dim", channels},      {"text_len", 512}};
  if (absolute_positions) config[kAbsolutePositions] = true;
  return config;
}

}  // namespace calotype::wan
