#pragma once

#include "core/families/grn/spec.h"

// The settings of a run that trains the tokenizer itself.
namespace calotype::grn {

/// Both the method and the network.
inline const std::string kTokenizerKind = "tokenizer";
/// The published sizes, by their latent channels.
inline const std::vector<std::string> kTokenizerPresets = {"HBQ-16", "HBQ-64"};

/// Beside NetworkOptions, of which it has `width`, `depth` and `rounds`.
struct TokenizerSizes {
  std::optional<int64_t> decoder_width;
  std::optional<int64_t> latent_channels;
};

struct TokenizerOptions {
  bool quantise = true;
  double perceptual_weight = 0;
  std::vector<std::filesystem::path> lpips_files;
  double adversarial_weight = 0;
  int64_t adversarial_start = 0;
  int64_t discriminator_width = 64;
};

void describe(Binder& binder, TokenizerSizes& sizes);
void describe(Binder& binder, TokenizerOptions& method);

/// Of a ModelDescription's `network`.
bool is_tokenizer(const Json& network);
/// `start` is the network of model.path, or null.
bool asks_for_tokenizer(const Settings& settings, const Json& start);
void apply_tokenizer_defaults(Settings& settings);
/// Returns whether the settings are a tokenizer's. If not, it only refuses its keys.
bool validate_tokenizer(const Settings& settings, std::vector<Problem>& problems);

}  // namespace calotype::grn
