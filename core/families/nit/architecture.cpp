#include "core/families/nit/architecture.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype::nit {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Architecture, depth, hidden_size, num_heads, patch_size,
                                                in_channels, num_classes, class_dropout_prob, mlp_ratio,
                                                theta, qk_norm, use_adaln_lora, adaln_lora_dim, encoder_depth,
                                                projector_dim, z_dim, positions, path_type)

namespace {

const std::vector<std::pair<std::string, Architecture>>& presets() {
  static const std::vector<std::pair<std::string, Architecture>> known = {
      {"tiny",
       {.depth = 4,
        .hidden_size = 128,
        .num_heads = 4,
        .encoder_depth = 2,
        .projector_dim = 256,
        .positions = "grid"}},
      {"S", {.depth = 12, .hidden_size = 384, .num_heads = 6, .projector_dim = 768}},
      {"B", {.depth = 12, .hidden_size = 768, .num_heads = 12}},
      {"L", {.depth = 24, .hidden_size = 1024, .num_heads = 16, .encoder_depth = 6}},
      {"XL", {.depth = 28, .hidden_size = 1152, .num_heads = 16, .encoder_depth = 8}},
      {"XXL",
       {.depth = 40, .hidden_size = 1536, .num_heads = 24, .use_adaln_lora = true, .encoder_depth = 8}}};
  return known;
}

}  // namespace

Json Architecture::to_json() const {
  Json json;
  nit::to_json(json, *this);
  return json;
}

Architecture Architecture::from_json(const Json& json, const std::string& source) {
  Architecture architecture;
  try {
    nit::from_json(json, architecture);
    if (json.value("custom_freqs", "normal") != "normal") {
      throw InputError(source + ": custom_freqs must be \"normal\", the only form that published models use");
    }
  } catch (const Json::exception& error) {
    throw InputError(cat(source, " does not describe a NiT network: ", error.what()));
  }
  if (const std::string fault = architecture.fault(); !fault.empty())
    throw InputError(cat(source, ": ", fault));
  return architecture;
}

std::string Architecture::fault() const {
  constexpr int64_t kLargestSize = 1'000'000;
  for (const int64_t size :
       {depth, hidden_size, num_heads, patch_size, in_channels, num_classes, adaln_lora_dim, projector_dim}) {
    if (size < 1 || size > kLargestSize) return "every size must be from 1 to 1,000,000";
  }
  if (hidden_size % (4 * num_heads) != 0) {
    return cat("the width (", hidden_size, ") must be a multiple of four times the number of heads (",
               num_heads, ")");
  }
  if (z_dim > 0 && (encoder_depth < 1 || encoder_depth > depth)) {
    return cat("the block that feeds the projector (", encoder_depth, ") must be from 1 to the depth (",
               depth, ")");
  }
  if (mlp_ratio * static_cast<double>(hidden_size) < 1 || theta <= 0)
    return "mlp_ratio and theta must be above 0";
  if (positions != "published" && positions != "grid") return "positions must be published or grid";
  if (path_type != "linear" && path_type != "cosine") return "path_type must be linear or cosine";
  return "";
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const auto& preset : presets()) names.push_back(preset.first);
  return names;
}

Architecture preset_architecture(const std::string& name) {
  return std::ranges::find(presets(), name, &std::pair<std::string, Architecture>::first)->second;
}

}  // namespace calotype::nit
