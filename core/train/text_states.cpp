#include "core/train/text_states.h"

#include <set>
#include <span>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr const char* kStatesName = "states";
constexpr size_t kRecentAnswers = 8;

std::vector<std::string> few_from(const std::vector<std::string>& all, size_t first, size_t count) {
  const auto few = std::span(all).subspan(first, std::min(count, all.size() - first));
  return {few.begin(), few.end()};
}

}  // namespace

uint64_t TextStates::missing_bytes(const std::vector<std::string>& prompts) const {
  const auto is_missing = [&](const std::string& prompt) { return !cache_->has(hash_bytes(prompt)); };
  return std::ranges::count_if(prompts, is_missing) * encoder_.bytes_per_prompt;
}

void TextStates::fill(const std::vector<std::string>& prompts, const ReportProgress& progress,
                      Piece share) const {
  if (const uint64_t needed = missing_bytes(prompts), free = free_disk_bytes(cache_->folder());
      needed > free) {
    throw InputError(cat("The cache of text states needs ", format_bytes(static_cast<double>(needed)), " in ",
                         cache_->folder().string(), ", where ", format_bytes(static_cast<double>(free)),
                         " is free. Make room, or set data.cache to a folder on a larger disk."));
  }
  std::vector<std::string> missing;
  for (size_t at = share.index; at < prompts.size(); at += share.count) {
    if (!cache_->has(hash_bytes(prompts[at]))) missing.push_back(prompts[at]);
  }
  for (size_t first = 0; first < missing.size(); first += encoder_.prompts_at_once) {
    if (progress) progress({"Encoding captions", static_cast<int64_t>(first), std::ssize(missing)});
    encode(few_from(missing, first, encoder_.prompts_at_once));
  }
  if (progress && !missing.empty()) progress({"Encoding captions", std::ssize(missing), std::ssize(missing)});
}

TensorMap TextStates::encode(const std::vector<std::string>& prompts) const {
  for (const auto& [asked, answer] : recent_) {
    if (asked == prompts) return answer;
  }
  const Tensors states = encoder_.encode(prompts);
  TensorMap by_prompt;
  for (int64_t at = 0; at < std::ssize(prompts); ++at) by_prompt[prompts[at]] = states[at].cpu();
  if (keeps_recent_) recent_.emplace_back(prompts, by_prompt);
  if (recent_.size() > kRecentAnswers) recent_.pop_front();
  if (!cache_) return by_prompt;
  try {
    for (const auto& [prompt, own] : by_prompt) cache_->write(hash_bytes(prompt), {{kStatesName, own}});
  } catch (const IoError&) {
    return by_prompt;  // a full cache slows the run down, but need not end it
  }
  return by_prompt;
}

Tensors TextStates::rows(const std::vector<std::string>& prompts) const {
  TensorMap known;
  std::vector<std::string> missing;
  for (const std::string& prompt : std::set(prompts.begin(), prompts.end())) {
    if (const auto entry = cache_ ? cache_->read(hash_bytes(prompt)) : std::nullopt) {
      known[prompt] = entry->at(kStatesName);
    } else {
      missing.push_back(prompt);
    }
  }
  for (size_t first = 0; first < missing.size(); first += encoder_.prompts_at_once)
    known.merge(encode(few_from(missing, first, encoder_.prompts_at_once)));
  Tensors states(prompts.size());
  std::ranges::transform(prompts, states.begin(),
                         [&](const std::string& prompt) { return known.at(prompt); });
  return states;
}

}  // namespace calotype
