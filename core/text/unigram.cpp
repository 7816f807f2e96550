#include "core/text/unigram.h"

#include <algorithm>
#include <limits>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/published_config.h"
#include "core/text/unicode.h"

namespace calotype {

Unigram::Unigram(Json model, std::string source) : source_(std::move(source)) {
  constexpr double kUnknownPenalty = 10;
  const Json vocabulary = std::move(model["vocab"]);
  const PublishedConfig config(std::move(model), source_);
  if (config.flag("byte_fallback", false)) config.refuse("byte_fallback", "false");
  read_vocabulary(vocabulary);
  unknown_id_ = config.size("unk_id", 0, std::ssize(scores_) - 1, -1);
  unknown_score_ = std::ranges::min(scores_) - kUnknownPenalty;
}

void Unigram::read_vocabulary(const Json& vocabulary) {
  if (!vocabulary.is_array() || vocabulary.empty())
    throw InputError(source_ + ": vocab must be a list of pieces with their scores.");
  ids_.reserve(vocabulary.size());
  for (const Json& entry : vocabulary) {
    if (!entry.is_array() || entry.size() != 2 || !entry[0].is_string() || !entry[1].is_number())
      throw InputError(cat(source_, ": vocab[", scores_.size(), "] must be a piece and its score."));
    const auto& piece = entry[0].get_ref<const std::string&>();
    ids_[piece] = std::ssize(scores_);
    scores_.push_back(entry[1].get<double>());
    longest_piece_ = std::max(longest_piece_, piece.size());
  }
}

std::optional<int64_t> Unigram::id_of(const std::string& token) const {
  const auto found = ids_.find(token);
  return found != ids_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<Unigram::Step> Unigram::best_steps(std::string_view word) const {
  constexpr size_t kUnreached = std::numeric_limits<size_t>::max();
  std::vector<Step> best(word.size() + 1, {.total = 0, .start = kUnreached, .id = 0});
  const auto after = [&](size_t at) { return at + unicode::first_character_size(word.substr(at)); };
  std::string piece;
  for (size_t start = 0; start < word.size(); start = after(start)) {
    const auto offer = [&](size_t end, int64_t id, double score) {
      const double total = best[start].total + score;  // among equals, the longest last piece stays
      if (best[end].start == kUnreached || total > best[end].total) best[end] = {total, start, id};
    };
    for (size_t end = start; end < word.size() && end - start <= longest_piece_;) {
      const bool is_one_character = end == start;
      end = after(end);
      if (const auto id = id_of(piece.assign(word.substr(start, end - start)))) {
        offer(end, *id, scores_[*id]);
      } else if (is_one_character) {
        offer(end, unknown_id_, unknown_score_);
      }
    }
  }
  return best;
}

void Unigram::append_ids(const std::string& word, TokenIds& ids) const {
  const std::vector<Step> best = best_steps(word);
  TokenIds backwards;
  for (size_t end = word.size(); end > 0; end = best[end].start) {
    const Step& step = best[end];
    if (step.id < 0) {
      throw InputError(
          cat(source_, ": vocab cannot spell '", printable(word.substr(step.start, end - step.start)), "'."));
    }
    if (step.id != unknown_id_ || backwards.empty() || backwards.back() != unknown_id_)
      backwards.push_back(step.id);
  }
  ids.insert(ids.end(), backwards.rbegin(), backwards.rend());
}

}  // namespace calotype
