#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace calotype::nit {

/// The arguments of the authors' constructor, under their names, and the last two, which are ours.
struct Architecture {
  int64_t depth = 28;
  int64_t hidden_size = 1152;
  int64_t num_heads = 16;
  int64_t patch_size = 1;
  int64_t in_channels = 32;
  int64_t num_classes = 1000;
  double class_dropout_prob = 0.1;  ///< above 0, the label table has a last row for "no class"
  double mlp_ratio = 4;
  double theta = 10000;
  bool qk_norm = true;
  bool use_adaln_lora = false;
  int64_t adaln_lora_dim = 512;
  int64_t encoder_depth = 4;  ///< the block, from 1, that feeds the projector
  int64_t projector_dim = 2048;
  int64_t z_dim = 0;  ///< the teacher's width; 0 leaves the projector out
  std::string positions = "published";
  std::string path_type = "linear";  ///< of the flow that it was trained on

  int64_t head_size() const { return hidden_size / num_heads; }
  bool has_null_class() const { return class_dropout_prob > 0; }

  Json to_json() const;
  /// Throws InputError, naming `source`, if the values do not make a network.
  static Architecture from_json(const Json& json, const std::string& source);
  /// What is wrong with the sizes, or nothing.
  std::string fault() const;
};

std::vector<std::string> preset_names();
Architecture preset_architecture(const std::string& name);

}  // namespace calotype::nit
