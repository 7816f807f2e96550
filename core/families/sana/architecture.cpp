#include "core/families/sana/architecture.h"

namespace calotype::sana {
namespace {

constexpr const char* kTransformerClass = "SanaTransformer2DModel";
constexpr const char* kQkNorm = "rms_norm_across_heads";

}  // namespace

Architecture Architecture::read(const PublishedConfig& config) {
  constexpr int64_t kWidest = 1 << 20;
  config.choice("_class_name",
                {kTransformerClass, "SanaTrigFlow"});  // the second from diffusers' training script
  config.size("patch_size", 1, 1, 1);
  for (const char* key : {"attention_bias", "norm_elementwise_affine"}) {
    if (config.flag(key, false)) config.refuse(key, "false");
  }
  Architecture sizes = {.channels = config.size("in_channels", 1, kWidest),
                        .text_width = config.size("caption_channels", 1, kWidest),
                        .depth = config.size("num_layers", 1, 1024),
                        .heads = config.size("num_attention_heads", 1, 1024),
                        .cross_heads = config.size("num_cross_attention_heads", 1, 1024)};
  sizes.width = sizes.heads * config.size("attention_head_dim", 1, 1024);
  config.size("out_channels", sizes.channels, sizes.channels, sizes.channels);
  config.size("cross_attention_dim", sizes.width, sizes.width, sizes.width);
  if (sizes.cross_heads * config.size("cross_attention_head_dim", 1, kWidest) != sizes.width)
    config.refuse("cross_attention_head_dim", "the width divided by num_cross_attention_heads");
  sizes.mlp_ratio = config.positive("mlp_ratio", 64, sizes.mlp_ratio);
  if (sizes.hidden() == 0) config.refuse("mlp_ratio", "larger");
  sizes.epsilon = config.positive("norm_eps", 1, sizes.epsilon);
  sizes.sample_size = config.size("sample_size", 1, 4096, sizes.sample_size);
  if (config.has("interpolation_scale")) {
    sizes.interpolation_scale = config.positive("interpolation_scale", 1024);
    if (sizes.width % 4 != 0)
      config.refuse("interpolation_scale", "null, unless the width is a multiple of 4");
  }
  config.choice("qk_norm", {kQkNorm});
  sizes.has_qk_norm = config.has("qk_norm");
  sizes.embeds_guidance = config.flag("guidance_embeds", false);
  sizes.guidance_scale = config.positive("guidance_embeds_scale", 1e6, sizes.guidance_scale);
  sizes.time_scale = config.positive("timestep_scale", 1e6, sizes.time_scale);
  return sizes;
}

Json Architecture::to_config() const {
  return {{"_class_name", kTransformerClass},
          {"attention_bias", false},
          {"attention_head_dim", width / heads},
          {"caption_channels", text_width},
          {"cross_attention_dim", width},
          {"cross_attention_head_dim", width / cross_heads},
          {"dropout", 0.0},
          {"guidance_embeds", embeds_guidance},
          {"guidance_embeds_scale", guidance_scale},
          {"in_channels", channels},
          {"interpolation_scale", interpolation_scale ? Json(*interpolation_scale) : Json()},
          {"mlp_ratio", mlp_ratio},
          {"norm_elementwise_affine", false},
          {"norm_eps", epsilon},
          {"num_attention_heads", heads},
          {"num_cross_attention_heads", cross_heads},
          {"num_layers", depth},
          {"out_channels", channels},
          {"patch_size", 1},
          {"qk_norm", has_qk_norm ? Json(kQkNorm) : Json()},
          {"sample_size", sample_size},
          {"timestep_scale", time_scale}};
}

Architecture Architecture::as_student() const {
  Architecture student = *this;
  student.embeds_guidance = true;
  student.time_scale = 1;  // as published: the Sprint pipeline does not read it
  return student;
}

}  // namespace calotype::sana
