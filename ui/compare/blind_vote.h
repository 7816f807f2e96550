#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/base/random.h"

namespace calotype::ui {

/// Two columns, row by row, in a random order and on random sides.
class BlindVote {
 public:
  struct Round {
    int row = 0;
    std::array<int, 2> columns = {};  ///< on the left and on the right
  };

  BlindVote(std::vector<int> rows, std::array<int, 2> columns, RandomStream random);

  const std::array<int, 2>& columns() const { return columns_; }
  int length() const { return static_cast<int>(rounds_.size()); }
  int votesCast() const { return static_cast<int>(winners_.size()); }
  bool hasEnded() const { return wasEnded_ || votesCast() == length(); }
  const Round& round() const { return rounds_.at(winners_.size()); }

  /// 0 for the left, 1 for the right, and nothing for neither.
  void cast(std::optional<int> side);
  void undo();
  void end() { wasEnded_ = true; }

  /// Of a column, or with nothing the rounds that neither won.
  int wins(std::optional<int> column) const;
  /// The two-sided sign test: how often a coin gives a lead at least so large.
  double chanceOfLead() const;

 private:
  std::array<int, 2> columns_;
  std::vector<Round> rounds_;
  std::vector<std::optional<int>> winners_;
  bool wasEnded_ = false;
};

}  // namespace calotype::ui
