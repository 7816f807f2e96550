#pragma once

#include <unordered_map>

#include "core/base/json.h"
#include "core/text/subword_model.h"

namespace calotype {

/// The unigram language model (Kudo, arXiv 1804.10959): a word is cut into the pieces whose scores have the
/// highest sum. A run of characters that no piece covers becomes one unknown token.
class Unigram : public SubwordModel {
 public:
  /// `model` is that section of a tokenizer.json. Throws InputError, naming `source`.
  Unigram(Json model, std::string source);

  void append_ids(const std::string& word, TokenIds& ids) const override;
  std::optional<int64_t> id_of(const std::string& token) const override;
  int64_t largest_id() const override { return std::ssize(scores_) - 1; }

 private:
  /// The last piece of the best way to spell a word up to some byte.
  struct Step {
    double total;
    size_t start;
    int64_t id;
  };

  void read_vocabulary(const Json& vocabulary);
  /// For each byte of `word` at which a character ends.
  std::vector<Step> best_steps(std::string_view word) const;

  std::string source_;
  std::unordered_map<std::string, int64_t> ids_;
  std::vector<double> scores_;
  size_t longest_piece_ = 0;  // in bytes
  int64_t unknown_id_ = 0;    // negative if there is none
  double unknown_score_ = 0;
};

}  // namespace calotype
