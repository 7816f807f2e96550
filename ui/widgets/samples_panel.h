#pragma once

#include "ui/models/preview_model.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::ui {

/// The fixed-seed sample grid, with a slider over the training steps that have one.
class SamplesPanel : public QFrame {
  Q_OBJECT

 public:
  explicit SamplesPanel(PreviewModel* previews);

  /// Decides what the empty panel advises.
  void setRunAlive(bool alive);

 private:
  void showPosition();
  void showPreview();

  PreviewModel* previews_;
  ElidedLabel* details_;
  QSlider* slider_;
  QLabel* step_;
  QPushButton* newest_;
  QWidget* scrubber_;
  PictureGrid* grid_;
  EmptyState* empty_;
  bool runIsAlive_ = true;
};

}  // namespace calotype::ui
