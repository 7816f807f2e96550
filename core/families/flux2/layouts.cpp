#include "core/families/flux2/layouts.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/shared/stored_sizes.h"
#include "core/formats/weights.h"
#include "core/hub/model_files.h"

namespace calotype::flux2 {
namespace {

/// What ComfyUI puts before the names when it saves a model.
constexpr std::string_view kComfyPrefix = "model.diffusion_model.";
constexpr const char* kNativeInput = "img_in.weight";

void append_blocks(NativeLayers& layers, const NativeLayers& block, const char* native, const char* ours,
                   int64_t count) {
  for (int64_t index = 0; index < count; ++index) {
    for (NativeLayer layer : block) {
      layer.name = cat(native, ".", index, ".", layer.name);
      for (std::string& part : layer.parts) part = cat(ours, ".", index, ".", part);
      layers.push_back(std::move(layer));
    }
  }
}

Architecture architecture_of_native(const StoredTensors& tensors, const std::string& source) {
  const auto size = [&](const char* name, size_t axis) {
    const int64_t found = axis_size(tensors, name, axis);
    if (found == 0) throw InputError(cat(source, " is not a FLUX.2-klein transformer: it lacks ", name, "."));
    return found;
  };
  size("single_stream_modulation.lin.weight", 0);  // which FLUX.1 does not have
  if (tensors.contains("guidance_in.in_layer.weight"))
    throw InputError(source + " embeds guidance, as FLUX.2-dev does. Use one of the klein models.");
  const char* norm = "single_blocks.0.norm.query_norm.weight";
  const int64_t head_size = size(tensors.contains(norm) ? norm : "single_blocks.0.norm.query_norm.scale", 0);
  const int64_t width = size(kNativeInput, 0);
  if (width % head_size != 0 || head_size % (2 * kAxes) != 0)
    throw InputError(
        cat(source, " has heads of ", head_size, " channels in a width of ", width, ", which cannot be."));
  return {.channels = size(kNativeInput, 1),
          .text_width = size("txt_in.weight", 1),
          .heads = width / head_size,
          .head_size = head_size,
          .hidden = size("double_blocks.0.img_mlp.2.weight", 1),
          .double_blocks = count_numbered(tensors, "double_blocks.", ".img_attn.qkv.weight"),
          .single_blocks = count_numbered(tensors, "single_blocks.", ".linear1.weight"),
          .rotary_channels = Shape(kAxes, head_size / kAxes)};
}

}  // namespace

NativeLayers native_layers(const Architecture& architecture) {
  NativeLayers layers = {{"img_in", {"x_embedder"}},
                         {"txt_in", {"context_embedder"}},
                         {"time_in.in_layer", {"time_guidance_embed.timestep_embedder.linear_1"}},
                         {"time_in.out_layer", {"time_guidance_embed.timestep_embedder.linear_2"}},
                         {"double_stream_modulation_img.lin", {"double_stream_modulation_img.linear"}},
                         {"double_stream_modulation_txt.lin", {"double_stream_modulation_txt.linear"}},
                         {"single_stream_modulation.lin", {"single_stream_modulation.linear"}},
                         {"final_layer.adaLN_modulation.1", {"norm_out.linear"}, /*swaps_halves=*/true},
                         {"final_layer.linear", {"proj_out"}}};
  const NativeLayers double_block = {
      {"img_attn.qkv", {"attn.to_q", "attn.to_k", "attn.to_v"}},
      {"img_attn.norm.query_norm", {"attn.norm_q"}},
      {"img_attn.norm.key_norm", {"attn.norm_k"}},
      {"img_attn.proj", {"attn.to_out.0"}},
      {"img_mlp.0", {"ff.linear_in"}},
      {"img_mlp.2", {"ff.linear_out"}},
      {"txt_attn.qkv", {"attn.add_q_proj", "attn.add_k_proj", "attn.add_v_proj"}},
      {"txt_attn.norm.query_norm", {"attn.norm_added_q"}},
      {"txt_attn.norm.key_norm", {"attn.norm_added_k"}},
      {"txt_attn.proj", {"attn.to_add_out"}},
      {"txt_mlp.0", {"ff_context.linear_in"}},
      {"txt_mlp.2", {"ff_context.linear_out"}}};
  const NativeLayers single_block = {{"linear1", {"attn.to_qkv_mlp_proj"}},
                                     {"norm.query_norm", {"attn.norm_q"}},
                                     {"norm.key_norm", {"attn.norm_k"}},
                                     {"linear2", {"attn.to_out"}}};
  append_blocks(layers, double_block, "double_blocks", "transformer_blocks", architecture.double_blocks);
  append_blocks(layers, single_block, "single_blocks", "single_transformer_blocks",
                architecture.single_blocks);
  return layers;
}

StoredTransformer from_native_layout(const StoredTensors& tensors, const std::string& source) {
  const StoredTensors bare =
      tensors.contains(cat(kComfyPrefix, kNativeInput)) ? tensors_under(tensors, kComfyPrefix) : tensors;
  const Architecture architecture = architecture_of_native(bare, source);
  return {architecture, from_native_names(bare, native_layers(architecture))};
}

StoredTransformer open_transformer(const fs::path& path) {
  StoredTensors tensors = read_weights(path);
  if (!tensors.contains("x_embedder.weight")) return from_native_layout(tensors, path.string());
  return {Architecture::read(PublishedConfig::beside(path)), std::move(tensors)};
}

bool is_distilled(const fs::path& pipeline) {
  const fs::path index = pipeline / kPipelineIndex;
  return PublishedConfig(read_json_file(index), index.string()).flag("is_distilled", false);
}

}  // namespace calotype::flux2
