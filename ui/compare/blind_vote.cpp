#include "ui/compare/blind_vote.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace calotype::ui {

BlindVote::BlindVote(std::vector<int> rows, std::array<int, 2> columns, RandomStream random)
    : columns_(columns) {
  random.shuffle(rows);
  for (const int row : rows) {
    const size_t left = random.below(2);
    rounds_.push_back({row, {columns.at(left), columns.at(1 - left)}});
  }
}

void BlindVote::cast(std::optional<int> side) {
  if (!hasEnded()) winners_.push_back(side ? std::optional(round().columns.at(*side)) : std::nullopt);
}

void BlindVote::undo() {
  if (!hasEnded() && !winners_.empty()) winners_.pop_back();
}

int BlindVote::wins(std::optional<int> column) const {
  return static_cast<int>(std::ranges::count(winners_, column));
}

double BlindVote::chanceOfLead() const {
  const int decided = wins(columns_[0]) + wins(columns_[1]);
  double logTerm = -decided * std::numbers::ln2;  // of C(decided, won) / 2^decided
  double tail = 0;
  for (int won = 0; won <= std::min(wins(columns_[0]), wins(columns_[1])); ++won) {
    tail += std::exp(logTerm);
    logTerm += std::log((decided - won) / (won + 1.0));
  }
  return std::min(1.0, 2 * tail);
}

}  // namespace calotype::ui
