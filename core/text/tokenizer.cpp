#include "core/text/tokenizer.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/text/bpe.h"
#include "core/text/unicode.h"
#include "core/text/unigram.h"

namespace calotype {
namespace {

std::unique_ptr<const SubwordModel> read_subword_model(Json model, const std::string& source) {
  if (!model.is_object()) throw InputError(source + " is missing. Name a model's tokenizer.json.");
  if (model["type"].is_null() && model.contains("unk_id"))
    model["type"] = "Unigram";  // older files do not say
  if (PublishedConfig({{"type", model["type"]}}, source).choice("type", {"BPE", "Unigram"}) == "Unigram")
    return std::make_unique<Unigram>(std::move(model), source);
  return std::make_unique<Bpe>(std::move(model), source);
}

/// Each stage may double the text. Real ones lengthen it at most 11 times, as NFKD does one Arabic ligature.
void check_growth(size_t bytes, size_t original_bytes) {
  constexpr size_t kMostGrowth = 64;
  if (bytes <= kMostGrowth * original_bytes) return;
  throw InputError(cat("The stages of tokenizer.json make a text over ", kMostGrowth,
                       " times as long. Use the file that came with the model."));
}

/// The longest of `tokens` with which `text` starts, or their end.
template <class Tokens>
auto longest_token_at(const Tokens& tokens, std::string_view text) {
  while (!text.empty()) {
    auto candidate = tokens.upper_bound(text);
    if (candidate == tokens.begin()) break;
    --candidate;
    if (text.starts_with(candidate->first)) return candidate;
    // Any token that does fit is also a prefix of this one.
    text = text.substr(0, std::ranges::mismatch(text, candidate->first).in1 - text.begin());
  }
  return tokens.end();
}

/// Appends the id of each token found in `text`, and hands what lies between them to `append_rest`.
template <class Tokens, class Action>
void cut_out_tokens(const Tokens& tokens, std::string_view text, TokenIds& ids, const Action& append_rest) {
  for (size_t at = 0; at < text.size();) {
    const auto token = longest_token_at(tokens, text.substr(at));
    if (token == tokens.end()) {
      ++at;
      continue;
    }
    if (at > 0) append_rest(text.substr(0, at));
    ids.push_back(token->second);
    text.remove_prefix(at + token->first.size());
    at = 0;
  }
  if (!text.empty()) append_rest(text);
}

}  // namespace

Tokenizer::Tokenizer(Json description, const std::string& source) {
  if (!description.is_object()) throw InputError(source + " must be a mapping of keys to values.");
  model_ = read_subword_model(std::move(description["model"]), source + ": model");
  normalizers_ = read_normalizers(description["normalizer"], source + ": normalizer");
  pre_tokenizers_ = read_pre_tokenizers(description["pre_tokenizer"], source + ": pre_tokenizer");
  template_ = read_token_template(description["post_processor"], source + ": post_processor");
  read_added_tokens(description["added_tokens"], source + ": added_tokens");
}

Tokenizer Tokenizer::read(const fs::path& file) {
  return {read_json_file(file), file.string()};
}

void Tokenizer::read_added_tokens(const Json& tokens, const std::string& source) {
  if (!tokens.is_null() && !tokens.is_array()) throw InputError(source + " must be a list.");
  for (size_t index = 0; index < tokens.size(); ++index) {
    const PublishedConfig token(tokens[index], cat(source, "[", index, "]"));
    for (const char* key : {"single_word", "lstrip", "rstrip"}) {
      if (token.flag(key, false)) token.refuse(key, "false");
    }
    const std::string content = token.text("content");
    if (content.empty()) token.refuse("content", "at least one character");
    const int64_t id = token.size("id", 0, kLargestTokenId);
    if (token.flag("normalized", false)) {
      const std::string normalized = normalize(content);
      if (normalized.empty()) token.refuse("content", "something that the normalizer does not remove");
      normalized_tokens_[normalized] = id;
    } else {
      raw_tokens_[content] = id;
    }
  }
}

std::string Tokenizer::normalize(std::string_view text) const {
  std::string result(text);
  for (const Normalizer& normalizer : normalizers_) {
    result = normalizer(result);
    check_growth(result.size(), text.size());
  }
  return result;
}

void Tokenizer::append_words(std::string_view text, TokenIds& ids) const {
  std::vector<std::string> words = {std::string(text)};
  for (const PreTokenizer& cut : pre_tokenizers_) {
    std::vector<std::string> finer;
    for (const std::string& word : words) std::ranges::move(cut(word), std::back_inserter(finer));
    words = std::move(finer);
    size_t bytes = 0;
    for (const std::string& word : words) bytes += word.size();
    check_growth(bytes, text.size());
  }
  for (const std::string& word : words) model_->append_ids(word, ids);
}

TokenIds Tokenizer::encode(std::string_view text) const {
  return encode(text, SIZE_MAX);
}

TokenIds Tokenizer::encode(std::string_view text, size_t most) const {
  unicode::require_utf8(text);
  if (const size_t least = template_.before.size() + template_.after.size(); most < least)
    throw InputError(cat("A prompt cannot be cut to ", most, " tokens. Allow at least ", least, "."));
  TokenIds ids = template_.before;
  cut_out_tokens(raw_tokens_, text, ids, [&](std::string_view raw) {
    cut_out_tokens(normalized_tokens_, normalize(raw), ids,
                   [&](std::string_view rest) { append_words(rest, ids); });
  });
  ids.resize(std::min(ids.size(), most - template_.after.size()));
  ids.insert(ids.end(), template_.after.begin(), template_.after.end());
  return ids;
}

std::optional<int64_t> Tokenizer::id_of(const std::string& token) const {
  for (const AddedTokens* added : {&raw_tokens_, &normalized_tokens_}) {
    if (const auto found = added->find(token); found != added->end()) return found->second;
  }
  return model_->id_of(token);
}

int64_t Tokenizer::largest_id() const {
  int64_t largest = model_->largest_id();
  for (const TokenIds* ids : {&template_.before, &template_.after}) {
    for (const int64_t id : *ids) largest = std::max(largest, id);
  }
  for (const AddedTokens* added : {&raw_tokens_, &normalized_tokens_}) {
    for (const auto& [token, id] : *added) largest = std::max(largest, id);
  }
  return largest;
}

}  // namespace calotype
