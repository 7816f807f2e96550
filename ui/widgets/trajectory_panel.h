#pragma once

#include <QTimer>

#include "ui/models/preview_model.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/expert_band.h"
#include "ui/widgets/refinement_row.h"
#include "ui/widgets/trajectory_row.h"

namespace calotype::ui {

/// How the chosen sample came out of its noise, and its teacher's picture too, under one scrubber.
/// A clip has a second one, over its frames. Refined digits add what changed, and the entropy.
class TrajectoryPanel : public QFrame {
  Q_OBJECT

 public:
  explicit TrajectoryPanel(PreviewModel* previews);

 private:
  void layOutScrubber();
  void showClipFrame(const Preview& preview);
  void showTrajectory();
  void showFrame();
  void setPlaying(bool playing);
  void advance();

  PreviewModel* previews_;
  ElidedLabel* caption_;
  QTabBar* kind_;
  TrajectoryRow* student_;
  TrajectoryRow* teacher_;
  RefinementRow* refinement_;
  QToolButton* play_;
  QSlider* slider_;
  QLabel* position_;
  ExpertBand* experts_;
  QWidget* clipIcon_;
  QSlider* clipSlider_;
  QLabel* clipPosition_;
  QWidget* scrubber_;
  QWidget* body_;
  EmptyState* empty_;
  QTimer timer_;
};

}  // namespace calotype::ui
