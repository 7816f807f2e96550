#pragma once

#include "core/curves/run_history.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/row_table.h"

namespace calotype::ui {

/// Each rank's speed, memory and use of its GPU.
class RanksPanel : public QFrame {
  Q_OBJECT

 public:
  RanksPanel();

  void present(const RunHistory& history);

 private:
  QLabel* step_;
  RowTable* table_;
  EmptyState* empty_;
  QLabel* advice_;
};

}  // namespace calotype::ui
