#pragma once

#include <QFrame>

#include "ui/overlay/overlaid_runs.h"

namespace calotype::ui {

/// Of the run at an OverlaidRun::place, in the theme of the moment.
QColor overlaidColor(int place);

/// The runs to choose from, with a search. A click, Space or Return checks one.
class OverlayRunList : public QFrame {
  Q_OBJECT

 public:
  explicit OverlayRunList(OverlaidRuns* runs);
};

}  // namespace calotype::ui
