#pragma once

#include "ui/compare/blind_vote.h"
#include "ui/compare/pair_canvas.h"
#include "ui/widgets/elements.h"

namespace calotype::ui {

/// Asks which of two unnamed pictures is better, for each row, and only then names the columns.
class VotePanel : public QWidget {
  Q_OBJECT

 public:
  VotePanel(const CompareModel* model, Lens* lens);

  /// For the next vote.
  void setColumns(int first, int second);
  bool isVoting() const { return vote_ && !vote_->hasEnded(); }

 signals:
  void votingChanged();

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  std::vector<int> rowsToVoteOn() const;
  QString tallyText() const;
  void showVote();

  const CompareModel* model_;
  std::array<int, 2> columns_ = {};
  std::optional<BlindVote> vote_;
  QLabel* tally_;
  QLabel* advice_;
  QPushButton* start_;
  ElidedLabel* question_;
  PairCanvas* canvas_;
  QWidget* resting_;
  QWidget* voting_;
  QHash<int, QPushButton*> buttonsByKey_;
};

}  // namespace calotype::ui
