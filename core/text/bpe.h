#pragma once

#include <unordered_map>

#include "core/base/json.h"
#include "core/text/subword_model.h"

namespace calotype {

/// Byte-pair encoding (Sennrich et al., arXiv 1508.07909): a word starts as its characters, and neighbours
/// merge, the pair of the lowest rank first and the leftmost among equals. A character that the vocabulary
/// lacks may become a token for each of its bytes, or else the unknown token.
class Bpe : public SubwordModel {
 public:
  /// `model` is that section of a tokenizer.json. Throws InputError, naming `source`.
  Bpe(Json model, std::string source);

  void append_ids(const std::string& word, TokenIds& ids) const override;
  std::optional<int64_t> id_of(const std::string& token) const override;
  int64_t largest_id() const override { return largest_id_; }

 private:
  struct Merge {
    size_t rank;
    int64_t id;
  };

  void read_vocabulary(const Json& vocabulary);
  void read_merges(const Json& merges);
  /// Empty unless the vocabulary has a token for each byte.
  TokenIds bytes_of(std::string_view character) const;
  TokenIds characters_of(std::string_view word) const;
  const Merge* merge_of(int64_t left, int64_t right) const;

  std::string source_;
  std::unordered_map<std::string, int64_t> ids_;
  std::unordered_map<uint64_t, Merge> merges_;  // by the ids of the pair
  int64_t largest_id_ = 0;
  std::optional<int64_t> unknown_id_;
  bool fuses_unknowns_ = false;
  bool falls_back_on_bytes_ = false;
  bool prefers_whole_words_ = false;
};

}  // namespace calotype
