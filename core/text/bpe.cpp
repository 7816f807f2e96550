#include "core/text/bpe.h"

#include <queue>

#include <algorithm>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/published_config.h"
#include "core/text/unicode.h"

namespace calotype {
namespace {

constexpr int64_t kMergedAway = -1;

uint64_t pair_key(int64_t left, int64_t right) {
  return static_cast<uint64_t>(left) << 32U | static_cast<uint32_t>(right);
}

/// A merge is ["a", "b"], or in older files "a b". Empty if it is neither.
std::vector<std::string> merged_pair(const Json& merge) {
  if (merge.is_string()) return split(merge.get_ref<const std::string&>(), ' ');
  if (!merge.is_array() || merge.size() != 2 || !merge[0].is_string() || !merge[1].is_string()) return {};
  return {merge[0].get<std::string>(), merge[1].get<std::string>()};
}

}  // namespace

Bpe::Bpe(Json model, std::string source) : source_(std::move(source)) {
  const Json vocabulary = std::move(model["vocab"]);
  const Json merges = std::move(model["merges"]);
  const PublishedConfig config(std::move(model), source_);
  if (config.has("dropout")) config.refuse("dropout", "null");
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!config.text(key, "").empty()) config.refuse(key, "empty");
  }
  prefers_whole_words_ = config.flag("ignore_merges", false);
  fuses_unknowns_ = config.flag("fuse_unk", false);
  falls_back_on_bytes_ = config.flag("byte_fallback", false);
  read_vocabulary(vocabulary);
  read_merges(merges);
  if (config.has("unk_token")) unknown_id_ = Bpe::id_of(config.text("unk_token"));
}

void Bpe::read_vocabulary(const Json& vocabulary) {
  if (!vocabulary.is_object() || vocabulary.empty())
    throw InputError(source_ + ": vocab must be a mapping from tokens to ids.");
  ids_.reserve(vocabulary.size());
  for (const auto& [token, value] : vocabulary.get_ref<const Json::object_t&>()) {
    const int64_t id = value.is_number_integer() ? value.get<int64_t>() : -1;
    if (id < 0 || id > kLargestTokenId) {
      throw InputError(cat(source_, ": the id of '", printable(token),
                           "' in vocab must be a whole number from 0 to ", kLargestTokenId, "."));
    }
    ids_.emplace(token, id);
    largest_id_ = std::max(largest_id_, id);
  }
}

void Bpe::read_merges(const Json& merges) {
  if (!merges.is_array()) throw InputError(source_ + ": merges must be a list of pairs of tokens.");
  merges_.reserve(merges.size());
  for (size_t rank = 0; rank < merges.size(); ++rank) {
    const std::vector<std::string> pair = merged_pair(merges[rank]);
    const auto id = [&](const std::string& token) {
      if (const auto found = ids_.find(token); found != ids_.end()) return found->second;
      throw InputError(
          cat(source_, ": merges[", rank, "] needs '", printable(token), "', which is not in vocab."));
    };
    if (pair.size() != 2) throw InputError(cat(source_, ": merges[", rank, "] must be a pair of tokens."));
    merges_[pair_key(id(pair[0]), id(pair[1]))] = {rank, id(pair[0] + pair[1])};
  }
}

std::optional<int64_t> Bpe::id_of(const std::string& token) const {
  const auto found = ids_.find(token);
  return found != ids_.end() ? std::optional(found->second) : std::nullopt;
}

TokenIds Bpe::bytes_of(std::string_view character) const {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  TokenIds ids;
  for (const char part : character) {
    const auto byte = static_cast<unsigned char>(part);
    const std::optional<int64_t> id = id_of({'<', '0', 'x', kDigits[byte / 16], kDigits[byte % 16], '>'});
    if (!id) return {};
    ids.push_back(*id);
  }
  return ids;
}

TokenIds Bpe::characters_of(std::string_view word) const {
  TokenIds ids;
  bool owes_unknown = false;  // as in the tokenizers library, bytes overtake an unknown token before them
  const auto settle = [&] {
    if (std::exchange(owes_unknown, false)) ids.push_back(*unknown_id_);
  };
  while (const size_t size = unicode::first_character_size(word)) {
    const std::string character(word.substr(0, size));
    if (const std::optional<int64_t> id = id_of(character)) {
      settle();
      ids.push_back(*id);
    } else if (const TokenIds bytes = falls_back_on_bytes_ ? bytes_of(character) : TokenIds();
               !bytes.empty()) {
      ids.insert(ids.end(), bytes.begin(), bytes.end());
    } else if (unknown_id_) {
      if (!fuses_unknowns_) settle();
      owes_unknown = true;
    } else {
      throw InputError(cat(source_, ": vocab cannot spell '", printable(character), "'."));
    }
    word.remove_prefix(size);
  }
  settle();
  return ids;
}

const Bpe::Merge* Bpe::merge_of(int64_t left, int64_t right) const {
  const auto found = merges_.find(pair_key(left, right));
  return found != merges_.end() ? &found->second : nullptr;
}

void Bpe::append_ids(const std::string& word, TokenIds& ids) const {
  if (const auto whole = prefers_whole_words_ ? id_of(word) : std::nullopt) {
    ids.push_back(*whole);
    return;
  }
  // A linked list and a heap: text without spaces can make one word of a whole prompt.
  TokenIds symbols = characters_of(word);
  const int64_t count = std::ssize(symbols);
  std::vector<int64_t> previous(count);
  std::vector<int64_t> next(count);
  for (int64_t place = 0; place < count; ++place) {
    previous[place] = place - 1;
    next[place] = place + 1;
  }
  const auto merge_at = [&](int64_t left) -> const Merge* {
    if (left < 0 || symbols[left] == kMergedAway || next[left] == count) return nullptr;
    return merge_of(symbols[left], symbols[next[left]]);
  };
  using Candidate = std::pair<size_t, int64_t>;  // the rank, and the place of the left symbol
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
  const auto offer = [&](int64_t left) {
    if (const Merge* merge = merge_at(left)) candidates.emplace(merge->rank, left);
  };
  for (int64_t place = 0; place < count; ++place) offer(place);
  while (!candidates.empty()) {
    const auto [rank, left] = candidates.top();
    candidates.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;  // one of the two has merged with another since
    const int64_t right = next[left];
    symbols[left] = merge->id;
    symbols[right] = kMergedAway;
    next[left] = next[right];
    if (next[left] < count) previous[next[left]] = left;
    offer(previous[left]);
    offer(left);
  }
  for (int64_t place = 0; place < count; place = next[place]) ids.push_back(symbols[place]);
}

}  // namespace calotype
