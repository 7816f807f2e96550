#include "core/families/grn/published.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/families/shared/stored_sizes.h"
#include "core/formats/weights.h"
#include "core/run/checkpoint_index.h"

namespace calotype::grn {
namespace {

constexpr const char* kContextTable = "net.in_context_posemb";
constexpr const char* kProgressLayer = "pt_embedder.mlp.0.weight";
constexpr int64_t kPublishedCompression = 16;
constexpr int64_t kPublishedBitChannels = 128;

/// Empty if the file has no network.
StoredTensors network_weights(const fs::path& file) {
  std::map<std::string, StoredTensors> groups;
  if (is_torch_archive(map_weights_file(file)->bytes())) {
    groups = read_torch_archive(file).groups;
  } else {
    groups[""] = read_weights(file);
  }
  for (const char* key : {"model_ema1", "model", "trainer.gpt_ema_fsdp", "trainer.gpt_fsdp", ""}) {
    if (groups[key].contains(kContextTable) || groups[key].contains(kProgressLayer)) return groups[key];
  }
  return {};
}

int64_t quotient(int64_t size, int64_t divisor) {
  return divisor > 0 ? size / divisor : 0;
}

/// M, which no shape shows, is taken from `given` or else is that of all releases.
ClassArchitecture class_by_shapes(const StoredTensors& weights, const std::string& name, const Json& given) {
  ClassArchitecture found;
  found.depth = count_numbered(weights, "net.blocks.", ".norm1.weight");
  found.hidden_size = axis_size(weights, kContextTable, 2);
  found.num_heads = quotient(found.hidden_size, axis_size(weights, "net.blocks.0.attn.q_norm.weight"));
  found.bottleneck_dim = axis_size(weights, "net.x_embedder.proj1.weight");
  found.in_context_len = axis_size(weights, kContextTable, 1);
  found.in_context_start = found.depth / 3;
  for (const std::string& preset : preset_names()) {
    if (has_preset(kClassKind, preset) && class_preset(preset).depth == found.depth)
      found.in_context_start = class_preset(preset).in_context_start;
  }
  found.class_num = axis_size(weights, "net.y_embedder.embedding_table.weight") - 1;
  found.img_size = kPublishedCompression * std::lround(std::sqrt(axis_size(weights, "net.pos_embed", 1)));
  const int64_t channels = axis_size(weights, "net.final_layer.linear.weight");
  const bool has_bits = matches_pattern(name, "*_bit[_.]*") ||
                        (!matches_pattern(name, "*_ind[_.]*") && channels == kPublishedBitChannels);
  found.method = given.value("method", has_bits ? kBitMethod : kIndexMethod);
  found.hbq_round = std::clamp<int64_t>(given.value("hbq_round", found.hbq_round), 1, 8);
  found.digits = channels / found.values();
  return found;
}

TextArchitecture text_by_shapes(const StoredTensors& weights, const std::string& name, const Json& given) {
  const std::string first = "block_chunks.0.module.0.";
  const int64_t head_size = axis_size(weights, first + "attn.q_norm.weight");
  TextArchitecture found;
  found.block_chunks = count_numbered(weights, "block_chunks.", ".module.0.input_layernorm.weight");
  found.depth =
      found.block_chunks * count_numbered(weights, "block_chunks.0.module.", ".input_layernorm.weight");
  found.embed_dim = axis_size(weights, kProgressLayer);
  found.num_heads = quotient(found.embed_dim, head_size);
  found.num_key_value_heads = quotient(axis_size(weights, first + "attn.k_proj.weight"), head_size);
  found.mlp_width = axis_size(weights, first + "mlp.up_proj.weight");
  found.text_channels = axis_size(weights, "text_proj.weight", 1);
  found.latent_channels =
      quotient(axis_size(weights, "head.proj.weight") / 2, given.value("hbq_round", found.hbq_round));
  if (matches_pattern(name, "GRN_T2[IV]_2B.*")) found.attention = "prefix";
  return found;
}

Json listed_files(const fs::path& folder) {
  const fs::path file = folder / kConfigFile;
  Json listed = fs::exists(file) ? read_json_file(file) : Json::object();
  if (listed.is_object()) return listed;
  throw InputError(
      cat(file.string(), " must map the names of files to their settings. Correct or remove it."));
}

fs::path only_network_in(const fs::path& folder) {
  const Json listed = listed_files(folder);
  std::vector<std::string> names;
  for (const auto& [name, entry] : listed.items()) {
    if (!kind_of(entry).empty() && stays_inside_folder(name)) names.push_back(name);
  }
  if (names.size() == 1) return folder / names[0];
  if (names.empty())
    throw InputError(cat((folder / kConfigFile).string(), " lists no network. Name its file."));
  throw InputError(cat(folder.string(), " has several networks. Add the name of one to the path: ",
                       printable(join_some(names, 12)), "."));
}

}  // namespace

bool is_published(const fs::path& path) {
  return fs::is_directory(path) ? fs::exists(path / kConfigFile) : !network_weights(path).empty();
}

PublishedNetwork read_published(const fs::path& path) {
  PublishedNetwork published{fs::is_directory(path) ? only_network_in(path) : path};
  const fs::path folder = published.file.parent_path();
  const std::string name = published.file.filename();
  const StoredTensors& weights = published.weights = network_weights(published.file);
  if (weights.empty())
    throw InputError(cat(published.file.string(), " holds neither of GRN's networks. Name another file."));
  const Json given = listed_files(folder).value(name, Json::object());
  const std::string source = given.empty() ? published.file : folder / kConfigFile;
  const bool has_classes = weights.contains(kContextTable);
  try {
    Json sizes = has_classes ? class_by_shapes(weights, name, given).to_json()
                             : text_by_shapes(weights, name, given).to_json();
    sizes.update(given);
    published.network = has_classes ? ClassArchitecture::from_json(sizes, source).to_json()
                                    : TextArchitecture::from_json(sizes, source).to_json();
    const std::string usual = has_classes                     ? kImageTokenizerFile
                              : sizes["attention"] == "joint" ? kVideoTokenizerFile
                                                              : "HBQ_tokenizer_64dim_M4.ckpt";
    published.tokenizer = given.value("tokenizer", usual);
  } catch (const Json::exception& error) {
    throw InputError(cat(source, " does not describe ", printable(name), ": ", error.what()));
  }
  return published;
}

Json network_at(const fs::path& path_or_name) {
  std::error_code unreadable;
  if (!fs::exists(path_or_name, unreadable)) {
    if (matches_pattern(path_or_name, "*/GRN_T2[IV]_*")) return {{"kind", kTextKind}};
    return matches_pattern(path_or_name, "*/GRN_[bi][in][td]_*") ? Json{{"kind", kClassKind}} : Json();
  }
  try {
    CheckpointFolder checkpoint(path_or_name);
    if (const RunFolder run(path_or_name); run.is_run()) {
      const std::vector<int64_t> steps = steps_in(run.checkpoints());
      if (!steps.empty()) checkpoint = checkpoint_at(run, steps.back());
    }
    if (!checkpoint.is_checkpoint()) return read_published(path_or_name).network;
    const Json model = read_json_file(checkpoint.model_file());
    return model.is_object() ? model.value("network", Json()) : Json();
  } catch (const InputError&) {
    return {};  // it is reported when the model is opened
  }
}

}  // namespace calotype::grn
