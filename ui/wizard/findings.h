#pragma once

#include <QStringList>

#include <optional>

#include "core/base/json.h"

// What `calotype check --json` says, in words for a newcomer.
namespace calotype::ui {

/// Where the run would train.
struct Placement {
  QString host;          ///< empty for this machine
  bool isKnown = false;  ///< whether that machine has answered. If not, the rest is not set
  QString gpu;           ///< its name; empty for the CPU
  double freeDiskBytes = 0;

  bool operator==(const Placement&) const = default;
};

struct Finding {
  QString label;
  QString text;
  std::optional<double> share;  ///< of what there is
};

QList<Finding> dataFindings(const Json& report);
/// Without the time, which is measured apart.
QList<Finding> runFindings(const Json& report, const Placement& placement);
/// Empty if the speed was not measured.
QString measuredTime(const Json& report);
/// Why the run may fail or crawl there.
QStringList obstacles(const Json& report, const Placement& placement);
/// Without the one of skipped files, which have a list of their own.
QStringList dataWarnings(const Json& report);
/// Whether the run does not fit as it is, but would with the report's proposal.
bool canBeMadeToFit(const Json& report, const Placement& placement);

}  // namespace calotype::ui
