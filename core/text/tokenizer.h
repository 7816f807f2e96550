#pragma once

#include <map>
#include <memory>

#include "core/text/stages.h"
#include "core/text/subword_model.h"

namespace calotype {

/// Interprets a Hugging Face tokenizer.json: added tokens are cut out, and the rest is normalised, cut into
/// words and spelt by the model. That model is BPE or Unigram. Threads may share one.
class Tokenizer {
 public:
  /// Throws InputError, naming `source` and the key, for whatever it would not interpret faithfully.
  Tokenizer(Json description, const std::string& source);
  static Tokenizer read(const fs::path& file);

  /// With the tokens of the file's template, and without padding. Throws InputError if the text is not UTF-8.
  TokenIds encode(std::string_view text) const;
  /// At most `most` ids: the end of the text is dropped, and the template's tokens stay.
  TokenIds encode(std::string_view text, size_t most) const;

  std::optional<int64_t> id_of(const std::string& token) const;
  int64_t largest_id() const;

 private:
  using AddedTokens = std::map<std::string, int64_t, std::less<>>;

  void read_added_tokens(const Json& tokens, const std::string& source);
  std::string normalize(std::string_view text) const;
  void append_words(std::string_view text, TokenIds& ids) const;

  std::vector<Normalizer> normalizers_;
  std::vector<PreTokenizer> pre_tokenizers_;
  std::unique_ptr<const SubwordModel> model_;
  TokenTemplate template_;
  AddedTokens raw_tokens_;         // found in the text as it comes
  AddedTokens normalized_tokens_;  // found once it is normalised
};

}  // namespace calotype
