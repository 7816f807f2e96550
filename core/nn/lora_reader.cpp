#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/text.h"
#include "core/formats/published_config.h"
#include "core/nn/lora_files.h"

namespace calotype {
namespace {

/// The tensors that a file has for one of its layers.
struct StoredLora {
  const NativeLayer* layer = nullptr;
  const StoredTensor* down = nullptr;
  const StoredTensor* up = nullptr;
  const StoredTensor* alpha = nullptr;
};

using LoraSlot = const StoredTensor* StoredLora::*;
constexpr std::array<std::pair<std::string_view, LoraSlot>, 9> kLoraEndings = {
    {{".lora_A.weight", &StoredLora::down},
     {".lora_A.default.weight", &StoredLora::down},
     {".lora_down.weight", &StoredLora::down},
     {".lora.down.weight", &StoredLora::down},
     {".lora_B.weight", &StoredLora::up},
     {".lora_B.default.weight", &StoredLora::up},
     {".lora_up.weight", &StoredLora::up},
     {".lora.up.weight", &StoredLora::up},
     {".alpha", &StoredLora::alpha}}};

/// What PEFT's config says of the scale. diffusers keeps the same keys in the header, after a prefix.
class PeftScaling {
 public:
  PeftScaling(const Json& values, const std::string& prefix, const std::string& source) {
    const PublishedConfig config(values, source);
    if (config.has(prefix + "lora_alpha")) alpha_ = config.positive(prefix + "lora_alpha", kLargestAlpha);
    by_root_of_rank_ = config.flag(prefix + "use_rslora", false);
    const std::string key = prefix + "alpha_pattern";
    if (!config.has(key)) return;
    const PublishedConfig alphas = config.section(key);
    for (const auto& entry : values[key].items()) {
      std::string pattern = entry.key();
      if (pattern.find_first_of("*+?|()[]{}$") != std::string::npos)
        config.refuse(key, "a mapping from names of layers, not from regular expressions");
      std::erase(pattern, '\\');
      patterns_.emplace_back(pattern, alphas.positive(entry.key(), kLargestAlpha));
    }
  }

  /// Such that the layer's scale is alpha / rank.
  double alpha_of(const std::string& layer, double rank) const {
    const auto found = std::ranges::find_if(patterns_, [&](const auto& pattern) {
      return pattern.first == "^" + layer || path_ends_with(layer, pattern.first);
    });
    const double alpha = found != patterns_.end() ? found->second : alpha_.value_or(rank);
    return by_root_of_rank_ ? alpha * std::sqrt(rank) : alpha;
  }

 private:
  static constexpr double kLargestAlpha = 1e9;

  std::optional<double> alpha_;
  bool by_root_of_rank_ = false;
  std::vector<std::pair<std::string, double>> patterns_;
};

fs::path lora_file_at(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_directory(path, unreadable)) return path;
  for (const char* name : {kDiffusersLoraFile, kPeftLoraFile}) {
    if (fs::exists(path / name, unreadable)) return path / name;
  }
  throw InputError(cat(path.string(), " holds neither ", kDiffusersLoraFile, " nor ", kPeftLoraFile,
                       ". Name the LoRA's file."));
}

PeftScaling scaling_of(const fs::path& file, const Safetensors& stored) {
  if (const auto header = stored.metadata.find("lora_adapter_metadata"); header != stored.metadata.end()) {
    const std::string source = cat(file.string(), ": ", header->first);
    return {parse_json(header->second, source), "transformer.", source};
  }
  const fs::path config = file.parent_path() / kPeftConfigFile;
  std::error_code unreadable;
  const bool has_peft_keys = stored.tensors.begin()->first.starts_with(lora_key_stem(LoraDialect::Peft, ""));
  if (has_peft_keys && fs::exists(config, unreadable)) return {read_json_file(config), "", config.string()};
  if (has_peft_keys && file.filename() == kPeftLoraFile)
    throw InputError(
        cat(config.string(), " is missing. It holds the LoRA's alpha: copy it with the weights."));
  return {Json::object(), "", file.string()};
}

/// Every spelling of every layer. kohya's underscores cannot be turned back into dots by any rule.
std::map<std::string, NativeLayer> lora_spellings(const std::map<std::string, const Linear*>& linear,
                                                  NativeLayers layers) {
  std::erase_if(layers, [&](const NativeLayer& layer) { return !linear.contains(layer.parts.front()); });
  for (const auto& [name, layer] : linear) layers.push_back({name, {name}});
  std::map<std::string, NativeLayer> spellings;
  for (const NativeLayer& layer : layers) {
    spellings.emplace(layer.name, layer);
    for (const LoraDialect dialect :
         {LoraDialect::Diffusers, LoraDialect::Peft, LoraDialect::Kohya, LoraDialect::ComfyUi})
      spellings.emplace(lora_key_stem(dialect, layer.name), layer);
  }
  return spellings;
}

/// By the stem of their keys.
std::map<std::string, StoredLora> sort_into_layers(const StoredTensors& tensors,
                                                   const std::map<std::string, NativeLayer>& spellings,
                                                   const fs::path& file) {
  std::map<std::string, StoredLora> layers;
  std::vector<std::string> unmatched;
  for (const auto& entry : tensors) {
    const std::string& key = entry.first;
    const auto* ending =
        std::ranges::find_if(kLoraEndings, [&](const auto& e) { return key.ends_with(e.first); });
    const auto spelling = ending == kLoraEndings.end()
                              ? spellings.end()
                              : spellings.find(key.substr(0, key.size() - ending->first.size()));
    if (spelling == spellings.end() || layers[spelling->first].*ending->second != nullptr) {
      unmatched.push_back(key);
      continue;
    }
    layers[spelling->first].layer = &spelling->second;
    layers[spelling->first].*ending->second = &entry.second;
  }
  if (!unmatched.empty()) {
    throw InputError(cat(file.string(), " has ", counted(std::ssize(unmatched), "tensor"),
                         " with no place in this model: ", printable(join_some(unmatched, 6)),
                         ".\nCheck that it is a plain LoRA, and that it was made for this model."));
  }
  return layers;
}

Tensor finite_floats(const StoredTensor& stored, const std::string& source) {
  Tensor values = load_tensor(stored).to(at::kFloat);
  if (!values.isfinite().all().item<bool>())
    throw InputError(source +
                     " holds values that are not finite. Its training diverged, or the file is damaged.");
  return values;
}

/// Of a B that is cut into its parts' rows. One of zeros is not.
bool is_block_diagonal(const Tensors& ups) {
  const int64_t rank = ups[0].size(1);
  if (rank % std::ssize(ups) != 0) return false;
  int64_t inside = 0;
  int64_t all = 0;
  for (size_t part = 0; part < ups.size(); ++part) {
    inside += ups[part].chunk(std::ssize(ups), 1)[part].count_nonzero().item<int64_t>();
    all += ups[part].count_nonzero().item<int64_t>();
  }
  return all > 0 && inside == all;
}

/// Returns the rank. `adapted` is the shape of each of the layer's parts.
int64_t checked_rank(const StoredLora& stored, const Shape& adapted, const std::string& source) {
  if (stored.down == nullptr || stored.up == nullptr)
    throw InputError(cat(source, " lacks its matrix ", stored.down == nullptr ? "A (down)." : "B (up)."));
  const int64_t rank = stored.down->shape.empty() ? 0 : stored.down->shape[0];
  const int64_t outputs = adapted[0] * std::ssize(stored.layer->parts);
  if (rank == 0 || stored.down->shape != Shape{rank, adapted[1]} ||
      stored.up->shape != Shape{outputs, rank}) {
    throw InputError(cat(source, " has matrices ", format_shape(stored.down->shape), " and ",
                         format_shape(stored.up->shape), ", but this model needs [r, ", adapted[1], "] and [",
                         outputs, ", r]. Check that it was made for this size of model."));
  }
  for (const StoredTensor* matrix : {stored.down, stored.up}) {
    if (!at::isFloatingType(scalar_type_of(matrix->dtype)))
      throw InputError(
          cat(source, " is stored as ", dtype_name(matrix->dtype), ". Use an unquantised copy."));
  }
  if (stored.alpha != nullptr && element_count(stored.alpha->shape) != 1)
    throw InputError(
        cat(source, " has an alpha of shape ", format_shape(stored.alpha->shape), ", not one number."));
  return rank;
}

}  // namespace

std::string lora_expert(const fs::path& path) {
  return read_safetensors(lora_file_at(path)).metadata[kExpertKey];
}

std::shared_ptr<LoraAdapter> read_lora(const fs::path& path, Module& base, const NativeLayers& native,
                                       at::Device device) {
  const fs::path file = lora_file_at(path);
  const Safetensors contents = read_safetensors(file);
  if (contents.tensors.empty()) throw InputError(file.string() + " holds no tensors.");
  const auto linear = linear_layers(base);
  const auto spellings = lora_spellings(linear, native);
  const PeftScaling scaling = scaling_of(file, contents);

  auto adapter = std::make_shared<LoraAdapter>();
  for (const auto& [stem, stored] : sort_into_layers(contents.tensors, spellings, file)) {
    const std::string source = cat(file.string(), ": ", stem);
    const std::vector<std::string>& parts = stored.layer->parts;
    const int64_t rank = checked_rank(stored, linear.at(parts.front())->weight().shape, source);
    const double alpha = stored.alpha != nullptr
                             ? finite_floats(*stored.alpha, source).item<double>()
                             : scaling.alpha_of(stored.layer->name, static_cast<double>(rank));
    const Tensor down = finite_floats(*stored.down, source);
    const Tensor up = finite_floats(*stored.up, source);
    const Tensors ups =
        (stored.layer->swaps_halves ? up.roll(up.size(0) / 2, 0) : up).chunk(std::ssize(parts));
    for (size_t index = 0; index < parts.size(); ++index) {
      if (adapter->layers().contains(parts[index]))
        throw InputError(cat(source, " is the file's second update of ", parts[index], "."));
      // Adapters of separate layers are fused with a block-diagonal B. Each takes its own block back.
      const int64_t own = is_block_diagonal(ups) ? rank / std::ssize(parts) : rank;
      const int64_t first = own < rank ? own * static_cast<int64_t>(index) : 0;
      const LoraLayer& layer =
          adapter->add_layer(parts[index], *linear.at(parts[index]), own,
                             alpha * static_cast<double>(own) / static_cast<double>(rank));
      layer.down().value =
          down.narrow(0, first, own).to(device).clone();  // so that the parts can be trained apart
      layer.up().value = ups[index].narrow(1, first, own).to(device).clone(at::MemoryFormat::Contiguous);
    }
  }
  return adapter;
}

}  // namespace calotype
