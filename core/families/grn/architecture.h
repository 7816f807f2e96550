#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/families/shared/spec_rules.h"

// The sizes of GRN's two networks, under their authors' names. As JSON, each also has its `kind`.
namespace calotype::grn {

inline const std::string kClassKind = "class";
inline const std::string kTextKind = "text";
inline const std::string kIndexMethod = "GRN_ind";
inline const std::string kBitMethod = "GRN_bit";

struct ClassArchitecture {
  int64_t depth = 12;
  int64_t hidden_size = 768;
  int64_t num_heads = 12;
  int64_t bottleneck_dim = 128;
  int64_t in_context_start = 4;  ///< the block, from 0, before which the context tokens join
  int64_t in_context_len = 32;
  std::string method = kIndexMethod;
  int64_t hbq_round = 4;  ///< M
  int64_t digits = 16;    ///< D
  int64_t img_size = 256;
  int64_t class_num = 1000;  ///< also the label for "no class"

  bool has_bits() const { return method == kBitMethod; }
  /// K
  int64_t values() const { return has_bits() ? 2 : int64_t{1} << hbq_round; }
  int64_t latent_channels() const { return has_bits() ? digits / hbq_round : digits; }
  int64_t head_size() const { return hidden_size / num_heads; }

  Json to_json() const;
  /// Throws InputError, naming `source`, if the values do not make a network.
  static ClassArchitecture from_json(const Json& json, const std::string& source);
  /// What is wrong with the sizes, or nothing.
  std::string fault() const;
};

struct TextArchitecture {
  int64_t depth = 28;
  int64_t block_chunks = 7;  ///< decides only the names of the blocks
  int64_t embed_dim = 2304;
  int64_t num_heads = 18;
  int64_t num_key_value_heads = 18;
  int64_t mlp_width = 8192;
  int64_t text_channels = 4096;
  int64_t latent_channels = 64;
  int64_t hbq_round = 4;
  std::string attention = "joint";

  /// Text then attends only to text, and prompts have no task tag.
  bool is_prefix() const { return attention == "prefix"; }
  /// D, all of them bits
  int64_t digits() const { return hbq_round * latent_channels; }
  int64_t head_size() const { return embed_dim / num_heads; }

  Json to_json() const;
  static TextArchitecture from_json(const Json& json, const std::string& source);
  std::string fault() const;
};

/// "class", "text", or nothing for what is no such network.
std::string kind_of(const Json& network);

/// `tiny`, which both networks have, comes first.
std::vector<std::string> preset_names();
bool has_preset(const std::string& kind, const std::string& name);
ClassArchitecture class_preset(const std::string& name);
TextArchitecture text_preset(const std::string& name);

}  // namespace calotype::grn
