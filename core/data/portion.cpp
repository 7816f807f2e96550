#include "core/data/portion.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"

namespace calotype {

std::pair<size_t, size_t> range_of_rank(const std::vector<int64_t>& tokens, int64_t rank, int64_t ranks) {
  const int64_t total = std::reduce(tokens.begin(), tokens.end());
  std::pair<size_t, size_t> range;
  int64_t before = 0;
  for (const int64_t count : tokens) {
    const int64_t owner = (2 * before + count) * ranks / (2 * total);
    range.first += owner < rank ? 1 : 0;
    range.second += owner <= rank ? 1 : 0;
    before += count;
  }
  return range;
}

void Portion::add(const ExampleMaker& maker, std::span<const View> views, std::optional<int64_t> step,
                  int64_t first_position, Piece share) {
  std::vector<int64_t> counts;
  for (const View view : views) counts.push_back(maker.views().cost(view));
  const auto [first, last] = range_of_rank(counts, share.index, share.count);
  batches.push_back(maker.make_batch(views.subspan(first, last - first), step,
                                     first_position + static_cast<int64_t>(first), lost));
  examples += std::ssize(batches.back().examples);
  for (size_t at = first; at < last; ++at) {
    const int64_t sample = maker.views().sample_of(views[at]);
    if (std::ranges::count(lost, sample, &LostFile::sample) > 0) continue;
    tokens += counts[at];
    samples.push_back(sample);
  }
}

void Portion::settle(const ExampleMaker& maker, World& world) {
  Json own = {{"sizes", Json::array()}, {"lost", Json::array()}, {"samples", samples}, {"tokens", tokens}};
  for (const Batch& batch : batches) own["sizes"].push_back(batch.examples.size());
  for (const auto& [sample, reason] : lost) own["lost"].push_back({sample, reason});

  std::vector<Batch> prepared = std::exchange(*this, {}).batches;
  std::vector<int64_t> sizes(prepared.size());
  const std::vector<Json> ranks = world.exchange(own);
  for (size_t rank = 1; rank < ranks.size(); ++rank) {
    if (rank % world.sequence_ranks() != 0 && ranks[rank] != ranks[rank - 1]) {
      throw std::runtime_error(cat(
          "Ranks ", rank - 1, " and ", rank,
          " share their clips, but could not read the same files. Give both the same dataset, and resume."));
    }
  }
  for (const Json& rank : world.without_repeats(ranks)) {
    for (size_t at = 0; at < sizes.size(); ++at) sizes[at] += rank["sizes"][at].get<int64_t>();
    for (const Json& file : rank["lost"]) lost.push_back({file[0], file[1]});
    for (const Json& sample : rank["samples"]) samples.push_back(sample);
    tokens += rank["tokens"].get<int64_t>();
  }
  for (size_t at = 0; at < sizes.size(); ++at) {
    if (sizes[at] > 0)
      batches.push_back(prepared[at].examples.empty() ? maker.stand_in() : std::move(prepared[at]));
    examples += sizes[at];
  }
}

}  // namespace calotype
