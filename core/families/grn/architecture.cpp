#include "core/families/grn/architecture.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype::grn {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ClassArchitecture, depth, hidden_size, num_heads,
                                                bottleneck_dim, in_context_start, in_context_len, method,
                                                hbq_round, digits, img_size, class_num)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TextArchitecture, depth, block_chunks, embed_dim, num_heads,
                                                num_key_value_heads, mlp_width, text_channels,
                                                latent_channels, hbq_round, attention)

namespace {

const std::map<std::string, ClassArchitecture>& class_presets() {
  static const std::map<std::string, ClassArchitecture> known = {{kTinyPreset, {4, 128, 4, 96, 1, 2}},
                                                                 {"B", {12, 768, 12, 128, 4}},
                                                                 {"L", {24, 1024, 16, 128, 8}},
                                                                 {"H", {32, 1280, 16, 256, 10}},
                                                                 {"G", {40, 1664, 16, 256, 10}}};
  return known;
}

const std::map<std::string, TextArchitecture>& text_presets() {
  static const std::map<std::string, TextArchitecture> known = {{kTinyPreset, {4, 1, 128, 4, 4, 256}},
                                                                {"0B", {4, 2, 512, 4, 4, 1792}},
                                                                {"2B", {28, 7, 2304, 18, 18, 8192}},
                                                                {"8B", {36, 6, 4096, 32, 8, 16384}}};
  return known;
}

std::string fault_of_sizes(std::initializer_list<int64_t> sizes, int64_t rounds) {
  if (std::min(sizes) < 1 || std::max(sizes) > 1'000'000) return "every size must be from 1 to 1,000,000";
  return rounds < 1 || rounds > 8 ? "hbq_round must be from 1 to 8" : "";
}

template <class Sizes>
Sizes checked_sizes(const Json& json, const std::string& source) {
  Sizes sizes;
  try {
    json.get_to(sizes);
  } catch (const Json::exception& error) {
    throw InputError(cat(source, " does not describe a GRN network: ", error.what()));
  }
  if (const std::string fault = sizes.fault(); !fault.empty()) throw InputError(cat(source, ": ", fault));
  return sizes;
}

}  // namespace

Json ClassArchitecture::to_json() const {
  Json json = *this;
  json.update({{"kind", kClassKind}, {"in_channels", values() * digits}});
  return json;
}

ClassArchitecture ClassArchitecture::from_json(const Json& json, const std::string& source) {
  return checked_sizes<ClassArchitecture>(json, source);
}

std::string ClassArchitecture::fault() const {
  std::string sizes = fault_of_sizes(
      {depth, hidden_size, num_heads, bottleneck_dim, in_context_len, digits, img_size, class_num},
      hbq_round);
  if (!sizes.empty()) return sizes;
  if (hidden_size % (4 * num_heads) != 0)
    return cat("the width (", hidden_size, ") must be a multiple of four times the number of heads (",
               num_heads, ")");
  if (in_context_start < 0 || in_context_start >= depth) return "in_context_start must be below the depth";
  if (method != kIndexMethod && method != kBitMethod) return "method must be GRN_ind or GRN_bit";
  return has_bits() && digits % hbq_round != 0 ? "the bits of a token must be a multiple of hbq_round" : "";
}

Json TextArchitecture::to_json() const {
  Json json = *this;
  json["kind"] = kTextKind;
  return json;
}

TextArchitecture TextArchitecture::from_json(const Json& json, const std::string& source) {
  return checked_sizes<TextArchitecture>(json, source);
}

std::string TextArchitecture::fault() const {
  std::string sizes = fault_of_sizes({depth, block_chunks, embed_dim, num_heads, num_key_value_heads,
                                      mlp_width, text_channels, latent_channels},
                                     hbq_round);
  if (!sizes.empty()) return sizes;
  if (embed_dim % (2 * num_heads) != 0 || head_size() < 6) {
    return cat("the width (", embed_dim, ") must give each of the ", num_heads,
               " heads an even number of channels, and at least 6");
  }
  if (num_heads % num_key_value_heads != 0) return "num_heads must be a multiple of num_key_value_heads";
  if (depth % block_chunks != 0) return "the depth must be a multiple of block_chunks";
  return attention == "joint" || is_prefix() ? "" : "attention must be joint or prefix";
}

std::string kind_of(const Json& network) {
  const Json kind = network.is_object() ? network.value("kind", Json()) : Json();
  return kind == kClassKind || kind == kTextKind ? kind.get<std::string>() : "";
}

std::vector<std::string> preset_names() {
  return {kTinyPreset, "B", "L", "H", "G", "0B", "2B", "8B"};
}

bool has_preset(const std::string& kind, const std::string& name) {
  return kind == kClassKind ? class_presets().contains(name) : text_presets().contains(name);
}

ClassArchitecture class_preset(const std::string& name) {
  return class_presets().at(name);
}

TextArchitecture text_preset(const std::string& name) {
  return text_presets().at(name);
}

}  // namespace calotype::grn
