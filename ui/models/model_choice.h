#pragma once

#include <QList>
#include <QString>

namespace calotype::ui {

/// A model to draw from.
struct ModelChoice {
  QString model;  ///< a MODEL of the command line: a run, a checkpoint, a published folder or a hub name
  QString title;  ///< "Quick start, step 500"

  bool operator==(const ModelChoice&) const = default;
};

using ModelChoices = QList<ModelChoice>;

}  // namespace calotype::ui
