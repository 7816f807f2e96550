#pragma once

#include <QString>

#include <vector>

#include "core/run/preview_index.h"

namespace calotype::ui {

/// An expert's share of a trajectory. `from` and `to` count recorded frames, and may fall between two.
struct ExpertSpan {
  QString label;
  int place = 0;  ///< among the experts
  int64_t firstStep = 0;
  double from = 0;
  double to = 0;
};

/// In order, without the experts that take no step.
std::vector<ExpertSpan> expertSpans(const PreviewIndex& index);

}  // namespace calotype::ui
