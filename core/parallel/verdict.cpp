#include "core/parallel/verdict.h"

#include <algorithm>

#include "core/base/text.h"

namespace calotype {

std::optional<Verdict> find_lost_rank(const std::vector<RankSigns>& ranks, double now, double timeout) {
  const auto blame = [&](auto rank, const std::string& what) {
    const int64_t index = rank - ranks.begin();
    return Verdict{kExitFailure, index, cat("Rank ", index, " on ", rank->host, " ", what, ".")};
  };
  const std::string deadline = cat(" for ", timeout, " s (parallel.timeout)");
  if (const auto gone = std::ranges::find(ranks, false, &RankSigns::is_connected); gone != ranks.end())
    return blame(gone, "ended without a word: it crashed or was killed");
  if (const auto quiet = std::ranges::min_element(ranks, {}, &RankSigns::heard_at);
      now - quiet->heard_at > timeout)
    return blame(quiet, "hung: it has given no sign of life" + deadline);

  // Ranks that stand at the same collective are all computing, and nobody is kept waiting.
  const auto [last, first] = std::ranges::minmax_element(ranks, {}, &RankSigns::collectives);
  const double moved_at = std::ranges::max(ranks, {}, &RankSigns::moved_at).moved_at;
  if (last->collectives < first->collectives && now - moved_at > timeout)
    return blame(last, "hung: it has kept the others waiting" + deadline);
  return std::nullopt;
}

}  // namespace calotype
