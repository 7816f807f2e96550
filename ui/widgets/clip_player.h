#pragma once

#include <QTimer>

#include "ui/widgets/elements.h"

namespace calotype::ui {

/// The one clock of a grid of clips, with its button, slider and readout. It loops until it is paused or
/// scrubbed, and does not tick while it is out of sight.
class ClipPlayer : public QWidget {
  Q_OBJECT

 public:
  ClipPlayer();

  /// Keeps its place and whether it plays. With fewer than two frames it hides.
  void setClip(int frames, double frameRate);
  int frame() const { return slider_->value(); }
  void toggle() { setPlaying(!isPlaying_); }
  const QTimer& clock() const { return clock_; }

 signals:
  void frameChanged(int frame);

 protected:
  void paintEvent(QPaintEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void setPlaying(bool playing);
  void advance();
  void showPosition();

  QToolButton* play_;
  QSlider* slider_;
  QLabel* position_;
  QTimer clock_;
  bool isPlaying_ = true;
};

}  // namespace calotype::ui
