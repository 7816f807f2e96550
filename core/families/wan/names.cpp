#include "core/families/wan/names.h"

#include <array>

#include "core/nn/lora.h"

namespace calotype::wan {
namespace {

enum Layout { kDiffusers, kNative };
using Spellings = std::array<std::string_view, 2>;

/// How the names outside the blocks start.
constexpr auto kTopNames =
    std::to_array<Spellings>({{"condition_embedder.text_embedder.linear_1.", "text_embedding.0."},
                              {"condition_embedder.text_embedder.linear_2.", "text_embedding.2."},
                              {"condition_embedder.time_embedder.linear_1.", "time_embedding.0."},
                              {"condition_embedder.time_embedder.linear_2.", "time_embedding.2."},
                              {"condition_embedder.time_proj.", "time_projection.1."},
                              {"scale_shift_table", "head.modulation"},
                              {"proj_out.", "head.head."}});

constexpr auto kBlockFragments = std::to_array<Spellings>({{".attn1.", ".self_attn."},
                                                           {".attn2.", ".cross_attn."},
                                                           {".to_q.", ".q."},
                                                           {".to_k.", ".k."},
                                                           {".to_v.", ".v."},
                                                           {".to_out.0.", ".o."},
                                                           {".ffn.net.0.proj.", ".ffn.0."},
                                                           {".ffn.net.2.", ".ffn.2."},
                                                           {".scale_shift_table", ".modulation"},
                                                           {".norm2.", ".norm3."}});

std::string respelt(std::string name, Layout from, Layout to) {
  for (const Spellings& start : kTopNames) {
    if (name.starts_with(start[from])) return name.replace(0, start[from].size(), start[to]);
  }
  for (const Spellings& fragment : kBlockFragments) {
    if (const size_t at = name.find(fragment[from]); at != std::string::npos)
      name.replace(at, fragment[from].size(), fragment[to]);
  }
  return name;
}

}  // namespace

std::string native_name(const std::string& name) {
  return respelt(name, kDiffusers, kNative);
}

StoredTensors with_native_names(const StoredTensors& tensors) {
  StoredTensors renamed;
  for (const auto& [name, tensor] : tensors) renamed[native_name(name)] = tensor;
  return renamed;
}

StoredTensors with_diffusers_names(const StoredTensors& tensors) {
  StoredTensors renamed;
  for (const auto& [key, tensor] : tensors) {
    std::string_view name = key;
    for (const std::string_view prefix : {"model.diffusion_model.", "predictor."}) {
      if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
    }
    if (!name.ends_with("_extra_state")) renamed[respelt(std::string(name), kNative, kDiffusers)] = tensor;
  }
  return renamed;
}

NativeLayers native_layers_of(Module& transformer) {
  NativeLayers layers;
  for (const auto& [path, layer] : linear_layers(transformer)) {
    const std::string with_dot = native_name(path + ".");
    layers.push_back({with_dot.substr(0, with_dot.size() - 1), {path}});
  }
  return layers;
}

}  // namespace calotype::wan
