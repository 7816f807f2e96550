#pragma once

#include <QHBoxLayout>
#include <QMap>
#include <QScrollArea>

#include "ui/overlay/overlaid_runs.h"

namespace calotype::ui {

/// The sample grids of the chosen runs, in a row.
class OverlaidSamples : public QScrollArea {
  Q_OBJECT

 public:
  explicit OverlaidSamples(const OverlaidRuns* runs);

 signals:
  void runChosen(const fs::path& run);

 private:
  void rebuild();
  QWidget* makeHeader(const OverlaidRun& run);

  const OverlaidRuns* runs_;
  QHBoxLayout* row_;
  QMap<std::pair<QString, int>, QWidget*> panels_;  ///< by label and place
};

}  // namespace calotype::ui
