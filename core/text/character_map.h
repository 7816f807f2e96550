#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/published_config.h"

namespace calotype {

/// In bytes, of what a normalizer puts in the place of a match.
inline constexpr size_t kLongestReplacement = 256;

/// SentencePiece's compiled rules of normalisation: a trie of byte strings, with a replacement for each.
class CharacterMap {
 public:
  /// From a Precompiled stage of a tokenizer.json. Throws InputError.
  explicit CharacterMap(const PublishedConfig& stage);

  /// `text` must be UTF-8.
  std::string apply(std::string_view text) const;

 private:
  /// Of the shortest rule with which `text` starts.
  std::optional<std::string_view> replacement_for(std::string_view text) const;

  std::vector<uint32_t> trie_;  // a double array, as the library Darts-clone lays it out
  std::string replacements_;    // each ends with a zero byte
};

}  // namespace calotype
