#include <algorithm>

#include "core/base/json.h"
#include "core/nn/lora_files.h"

namespace calotype {
namespace {

/// An update that is up x down, with no further scale.
struct FoldedLora {
  Tensor down;
  Tensor up;

  int64_t rank() const { return down.size(0); }
};

using FoldedLoras = std::map<std::string, FoldedLora>;

FoldedLoras folded_layers(const LoraAdapter& adapter) {
  FoldedLoras layers;
  for (const auto& [name, layer] : adapter.layers()) {
    const auto on_host = [](const Parameter& matrix) {
      TORCH_CHECK(matrix.value.defined() && matrix.value.sizes() == matrix.shape,
                  "writing needs a whole adapter");
      return matrix.value.detach().to(at::kCPU, at::kFloat);
    };
    layers[name] = {on_host(layer->down()), on_host(layer->up()) * layer->scale()};
  }
  return layers;
}

/// One update for layers whose rows lie end to end, given by their place among `count`. The ranks add up and
/// B is block-diagonal, except where neighbours have the same A.
FoldedLora fused_lora(const std::map<int64_t, FoldedLora>& parts, int64_t count) {
  Tensors downs;
  Tensors ups;
  for (const auto& [index, part] : parts) {
    const int64_t rows = part.up.size(0);
    if (downs.empty() || !at::equal(downs.back(), part.down)) {
      downs.push_back(part.down);
      ups.push_back(at::zeros({count * rows, part.rank()}));
    }
    ups.back().narrow(0, index * rows, rows).copy_(part.up);
  }
  return {at::cat(downs), at::cat(ups, 1)};
}

FoldedLoras under_native_names(FoldedLoras layers, const NativeLayers& native) {
  FoldedLoras renamed;
  for (const NativeLayer& layer : native) {
    std::map<int64_t, FoldedLora> parts;
    for (int64_t index = 0; index < std::ssize(layer.parts); ++index) {
      if (const auto part = layers.extract(layer.parts[index])) parts[index] = part.mapped();
    }
    if (parts.empty()) continue;
    FoldedLora& whole = renamed[layer.name] = fused_lora(parts, std::ssize(layer.parts));
    if (layer.swaps_halves) whole.up = whole.up.roll(whole.up.size(0) / 2, 0);
  }
  renamed.merge(layers);
  return renamed;
}

/// Gives every layer an alpha equal to its rank.
Json peft_config(const FoldedLoras& layers) {
  const int64_t rank = layers.begin()->second.rank();
  Json targets = Json::array();
  Json other_ranks = Json::object();
  for (const auto& [name, layer] : layers) {
    targets.push_back(name);
    if (layer.rank() != rank) other_ranks[name] = layer.rank();
  }
  return {{"peft_type", "LORA"},       {"r", rank},
          {"lora_alpha", rank},        {"rank_pattern", other_ranks},
          {"target_modules", targets}, {"alpha_pattern", other_ranks}};
}

}  // namespace

std::string lora_key_stem(LoraDialect dialect, std::string layer) {
  switch (dialect) {
    case LoraDialect::Diffusers:
      return "transformer." + layer;
    case LoraDialect::Peft:
      return "base_model.model." + layer;
    case LoraDialect::ComfyUi:
      return "diffusion_model." + layer;
    case LoraDialect::Kohya:
      break;
  }
  std::ranges::replace(layer, '.', '_');
  return "lora_unet_" + layer;
}

void write_lora(const fs::path& file, const LoraAdapter& adapter, LoraDialect dialect,
                const NativeLayers& native, TextMap metadata) {
  TORCH_CHECK(!adapter.layers().empty(), "the adapter has no layers");
  const bool is_kohya = dialect == LoraDialect::Kohya;
  FoldedLoras layers = folded_layers(adapter);
  if (is_kohya || dialect == LoraDialect::ComfyUi) layers = under_native_names(std::move(layers), native);

  TensorMap tensors;
  for (const auto& [name, layer] : layers) {
    const std::string stem = lora_key_stem(dialect, name);
    tensors[stem + (is_kohya ? ".lora_down.weight" : ".lora_A.weight")] = layer.down;
    tensors[stem + (is_kohya ? ".lora_up.weight" : ".lora_B.weight")] = layer.up;
    if (is_kohya) tensors[stem + ".alpha"] = at::scalar_tensor(layer.rank(), at::kFloat);
  }
  if (dialect == LoraDialect::Peft)
    write_file(file.parent_path() / kPeftConfigFile, to_json_text(peft_config(layers), 2));
  metadata.emplace("format", "pt");
  save_tensors(file, tensors, metadata);
}

}  // namespace calotype
