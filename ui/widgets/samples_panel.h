#pragma once

#include "ui/models/preview_model.h"
#include "ui/models/run_watcher.h"
#include "ui/widgets/clip_player.h"
#include "ui/widgets/elements.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::ui {

/// The fixed-seed sample grid, with a slider over the training steps that have one. Clips play together.
class SamplesPanel : public QFrame {
  Q_OBJECT

 public:
  explicit SamplesPanel(PreviewModel* previews);

  /// Why there may be no preview to show.
  enum class Outlook { Reading, Waiting, Running, Ended };
  void setOutlook(Outlook outlook);
  /// Takes the outlook from a watcher from now on.
  void followOutlook(const RunWatcher* watcher);
  /// Puts a widget in place of the heading and the details.
  void replaceHeader(QWidget* header);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void showPosition();
  void showPreview();

  PreviewModel* previews_;
  QLabel* heading_;
  ElidedLabel* details_;
  QSlider* slider_;
  QLabel* step_;
  QPushButton* newest_;
  QWidget* scrubber_;
  PictureGrid* grid_;
  ClipPlayer* player_;
  QToolButton* open_;
  EmptyState* empty_;
  Outlook outlook_ = Outlook::Reading;
};

}  // namespace calotype::ui
