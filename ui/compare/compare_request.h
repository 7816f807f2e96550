#pragma once

#include <QStringList>
#include <QVariantMap>

#include "ui/models/model_choice.h"

namespace calotype::ui {

/// What to ask of `calotype compare`. Whatever is empty or 0 takes the command's default.
struct CompareRequest {
  static constexpr int kUsualTrajectoryFrames = 8;

  ModelChoices models;
  bool withBase = false;
  bool subjectsAreClasses = false;
  QStringList subjects;
  QString image;
  QStringList weights;
  /// Lists as they were typed: "1, 2.5".
  QString seeds;
  QString strengths;
  QString guidances;
  QString steps;
  QString negative;
  int width = 0;
  int height = 0;
  int trajectoryFrames = kUsualTrajectoryFrames;

  QStringList arguments() const;
  QVariantMap toState() const;
  static CompareRequest fromState(const QVariantMap& state);
};

}  // namespace calotype::ui
