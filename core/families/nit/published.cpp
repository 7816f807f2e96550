#include "core/families/nit/published.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/shared/stored_sizes.h"

namespace calotype::nit {
namespace {

constexpr const char* kLabelTable = "y_embedder.embedding_table.weight";
constexpr int64_t kImageNetClasses = 1000;

Architecture architecture_from_shapes(const StoredTensors& weights, const fs::path& folder) {
  const auto size = [&](const std::string& name, size_t axis) { return axis_size(weights, name, axis); };
  Architecture found{.depth = count_numbered(weights, "blocks.", ".attn.qkv.weight"),
                     .hidden_size = size("x_embedder.proj.weight", 0),
                     .num_heads = 0,
                     .patch_size = size("x_embedder.proj.weight", 2),
                     .in_channels = size("x_embedder.proj.weight", 1)};
  found.encoder_depth = std::max<int64_t>(1, found.depth / 3);
  for (const std::string& name : preset_names()) {
    const Architecture preset = preset_architecture(name);
    if (preset.depth != found.depth || preset.hidden_size != found.hidden_size) continue;
    found.num_heads = preset.num_heads;
    found.encoder_depth = preset.encoder_depth;
  }
  const int64_t head_size = size("blocks.0.attn.q_norm.weight", 0);
  found.qk_norm = head_size > 0;
  if (found.qk_norm) found.num_heads = found.hidden_size / head_size;
  if (found.num_heads == 0 || found.hidden_size == 0) {
    throw InputError(
        cat("The weights do not show how many heads their network has. Put a config.json with the "
            "network's arguments (depth, hidden_size, num_heads...) in ",
            folder.string(), "."));
  }
  const int64_t labels = size(kLabelTable, 0);
  if (labels == kImageNetClasses) found.class_dropout_prob = 0;
  found.num_classes = labels - (found.has_null_class() ? 1 : 0);
  found.mlp_ratio =
      static_cast<double>(size("blocks.0.mlp.fc1.weight", 0)) / static_cast<double>(found.hidden_size);
  found.use_adaln_lora = weights.contains("blocks.0.adaLN_modulation.2.weight");
  if (found.use_adaln_lora) found.adaln_lora_dim = size("blocks.0.adaLN_modulation.1.weight", 0);
  return found;
}

}  // namespace

bool are_nit_weights(const StoredTensors& weights) {
  // DiT and SiT have the same names, and a position table.
  return weights.contains(kLabelTable) && weights.contains("blocks.0.attn.qkv.weight") &&
         !weights.contains("pos_embed");
}

Architecture published_architecture(const StoredTensors& weights, const fs::path& folder) {
  const fs::path file = folder / "config.json";
  Json config = fs::exists(file) ? read_json_file(file) : Json();
  const bool is_described = config.is_object() && config.contains("hidden_size") && config.contains("depth");
  if (!is_described) config = architecture_from_shapes(weights, folder).to_json();
  config["z_dim"] = axis_size(weights, "projector.4.weight", 0);
  if (config["z_dim"] > 0) config["projector_dim"] = axis_size(weights, "projector.0.weight", 0);
  return Architecture::from_json(config, is_described ? file.string() : "the weights in " + folder.string());
}

}  // namespace calotype::nit
