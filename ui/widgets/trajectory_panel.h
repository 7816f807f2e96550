#pragma once

#include <QTimer>

#include "ui/models/preview_model.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::ui {

/// How the chosen sample came out of its noise: a filmstrip, and the current frame enlarged.
class TrajectoryPanel : public QFrame {
  Q_OBJECT

 public:
  explicit TrajectoryPanel(PreviewModel* previews);

 private:
  void showTrajectory();
  void showFrame();
  void setPlaying(bool playing);
  void advance();

  PreviewModel* previews_;
  ElidedLabel* caption_;
  QTabBar* kind_;
  PictureGrid* frame_;
  PictureGrid* strip_;
  QToolButton* play_;
  QSlider* slider_;
  QLabel* position_;
  QWidget* body_;
  EmptyState* empty_;
  QTimer timer_;
};

}  // namespace calotype::ui
