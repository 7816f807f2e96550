#include "core/formats/weights.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/safetensors.h"

namespace calotype {
namespace {

constexpr std::string_view kIndexSuffix = ".index.json";
constexpr std::array kWeightsExtensions = {".safetensors", ".pt", ".pth", ".ckpt", ".pth.tar", ".bin"};
constexpr std::array kModelKeys = {"state_dict_ema", "ema_state_dict",   "model_ema", "ema",
                                   "state_dict",     "model_state_dict", "model",     "module"};

bool is_weights_name(const std::string& name) {
  if (name.starts_with('.') || matches_pattern(name, "*-[0-9]*-of-[0-9]*")) return false;
  return is_shard_index(name) ||
         std::ranges::any_of(kWeightsExtensions, [&](auto end) { return lower_ascii(name).ends_with(end); });
}

std::vector<std::string> weights_names(std::vector<std::string> names) {
  std::erase_if(names, std::not_fn(is_weights_name));
  std::ranges::sort(names);
  return names;
}

/// What transformers and diffusers call their files, best first.
std::vector<std::string> standard_weights_names(const std::string& variant) {
  const std::array<std::pair<std::string, std::string>, 4> forms = {
      {{"model", ".safetensors"},
       {"diffusion_pytorch_model", ".safetensors"},
       {"pytorch_model", ".bin"},
       {"diffusion_pytorch_model", ".bin"}}};
  const std::array<std::string, 4> tags = {variant.empty() ? "" : "." + variant, "", ".bf16", ".fp16"};
  std::vector<std::string> names;
  for (const auto& [stem, extension] : forms) {
    for (const std::string& tag : tags) {
      names.push_back(cat(stem, tag, extension));
      names.push_back(cat(stem, extension, ".index", tag, ".json"));
      names.push_back(cat(stem, tag, extension, kIndexSuffix));
    }
  }
  return names;
}

fs::path weights_file_in(const fs::path& folder, const std::string& variant) {
  std::vector<std::string> names;
  std::error_code code;
  for (const auto& entry : fs::directory_iterator(folder, code)) names.push_back(entry.path().filename());
  if (code) throw InputError(IoError("read", folder, code.value()).what());
  const auto chosen = choose_weights_file(names, variant);
  if (!chosen) throw InputError(cat(folder.string(), " ", why_no_weights(names)));
  return folder / *chosen;
}

/// By content, since names lie: a .pth.tar is no tar, and a .ckpt is at times safetensors.
StoredTensors read_weights_file(const fs::path& path) {
  const bool is_archive = is_torch_archive(map_weights_file(path)->bytes());
  return is_archive ? model_weights(read_torch_archive(path), path) : read_safetensors(path).tensors;
}

TextMap read_weight_map(const fs::path& index) {
  const Json content = read_json_file(index);
  const Json listed = content.is_object() ? content.value("weight_map", Json()) : Json();
  if (!listed.is_object() || listed.empty()) {
    throw InputError(
        cat(index.string(), " has no weight_map of tensors to files. Download or copy it again."));
  }
  TextMap shard_of;
  for (const auto& [tensor, shard] : listed.items()) {
    if (!shard.is_string() || !stays_inside_folder(shard.get<std::string>())) {
      throw InputError(cat(index.string(), " puts the tensor '", printable(tensor), "' in ",
                           to_json_text(shard), ". A shard must be a file in the index's own folder."));
    }
    shard_of[tensor] = shard;
  }
  return shard_of;
}

StoredTensors read_shards(const fs::path& index) {
  std::map<std::string, StoredTensors> shards;
  StoredTensors tensors;
  for (const auto& [name, shard] : read_weight_map(index)) {
    if (!shards.contains(shard)) shards[shard] = read_weights_file(index.parent_path() / shard);
    if (!shards[shard].contains(name)) {
      throw InputError(cat(index.string(), " puts the tensor '", printable(name), "' in ", shard,
                           ", which lacks it. Download or copy the folder again."));
    }
    tensors[name] = shards[shard][name];
  }
  return tensors;
}

/// DistributedDataParallel and torch.compile each put a prefix on every name.
StoredTensors without_wrapper_prefixes(StoredTensors tensors) {
  for (const char* prefix : {"module.", "_orig_mod.", "module."}) {  // either may wrap the other
    StoredTensors inner = tensors_under(tensors, prefix);
    if (inner.size() == tensors.size()) tensors = std::move(inner);
  }
  return tensors;
}

}  // namespace

StoredTensors read_weights(const fs::path& path, const std::string& variant) {
  std::error_code unreadable;
  const fs::path file = fs::is_directory(path, unreadable) ? weights_file_in(path, variant) : path;
  const bool is_sharded = is_shard_index(file.filename().string());
  return without_wrapper_prefixes(is_sharded ? read_shards(file) : read_weights_file(file));
}

StoredTensors model_weights(const TorchArchive& archive, const fs::path& source) {
  std::vector<std::string> keys;
  for (const std::string outer : kModelKeys) {
    for (const char* inner : kModelKeys) keys.push_back(cat(outer, ".", inner));
    keys.push_back(outer);
  }
  keys.emplace_back("");
  if (archive.groups.size() == 1) keys.push_back(archive.groups.begin()->first);
  for (const std::string& key : keys) {
    if (archive.groups.contains(key)) return archive.groups.at(key);
  }
  if (archive.groups.empty()) throw InputError(cat(source.string(), " holds no tensors."));
  std::vector<std::string> found;
  found.reserve(archive.groups.size());
  for (const auto& [key, group] : archive.groups) found.push_back(printable(key.substr(0, 80)));
  throw InputError(cat(source.string(), " has tensors under ", join_some(found, 6),
                       ", and none is plainly the model. Save the model's state_dict() by itself."));
}

StoredTensors tensors_under(const StoredTensors& tensors, std::string_view prefix) {
  StoredTensors inner;
  for (const auto& [name, tensor] : tensors) {
    if (name.starts_with(prefix)) inner[name.substr(prefix.size())] = tensor;
  }
  return inner;
}

StoredTensors with_replacements(StoredTensors published, const Json& description) {
  if (!description.contains("weights")) return published;
  const auto file = description["weights"].at("file").get<std::string>();
  const std::string prefix = description["weights"].value("prefix", "");
  std::error_code unreadable;
  if (!fs::exists(file, unreadable)) {
    throw InputError(
        cat(file, " is gone, and the model needs the trained weights that it held. Put it back."));
  }
  StoredTensors replacements = tensors_under(read_weights(file), prefix);
  if (replacements.empty()) {
    throw InputError(cat(file, " has no tensors whose names start with '", printable(prefix),
                         "'. Put back the file that the model was saved with."));
  }
  replacements.merge(published);  // takes only the names that it lacks
  return replacements;
}

std::optional<std::string> choose_weights_file(const std::vector<std::string>& names,
                                               const std::string& variant) {
  for (const std::string& name : standard_weights_names(variant)) {
    if (std::ranges::find(names, name) != names.end()) return name;
  }
  const std::vector<std::string> others = weights_names(names);
  return others.size() == 1 ? std::optional(others[0]) : std::nullopt;
}

std::string why_no_weights(const std::vector<std::string>& names) {
  const std::vector<std::string> others = weights_names(names);
  if (others.empty()) {
    return "has no weights: no .safetensors, .pt, .pth, .ckpt or .bin file, and no index of shards. Name the "
           "folder that holds them, or the file.";
  }
  return cat("has several weights files. Add the name of one to the path: ", printable(join_some(others, 12)),
             ".");
}

bool is_shard_index(std::string_view name) {
  return name.ends_with(kIndexSuffix) || matches_pattern(std::string(name), "*.index.*.json");
}

std::vector<std::string> shard_names(const fs::path& index) {
  std::set<std::string> shards;
  for (const auto& [tensor, shard] : read_weight_map(index)) shards.insert(shard);
  return {shards.begin(), shards.end()};
}

bool stays_inside_folder(std::string_view name) {
  return printable(name) == name && std::ranges::none_of(split(name, '/'), [](const std::string& part) {
           return part.empty() || part == "." || part == "..";
         });
}

}  // namespace calotype
