#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace calotype {

using TokenIds = std::vector<int64_t>;

inline constexpr int64_t kLargestTokenId = INT32_MAX;

/// The `model` of a tokenizer.json, which spells a word in its vocabulary.
class SubwordModel {
 public:
  virtual ~SubwordModel() = default;

  /// `word` is UTF-8. Throws InputError if the vocabulary cannot spell it.
  virtual void append_ids(const std::string& word, TokenIds& ids) const = 0;
  virtual std::optional<int64_t> id_of(const std::string& token) const = 0;
  virtual int64_t largest_id() const = 0;
};

}  // namespace calotype
