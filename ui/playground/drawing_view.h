#pragma once

#include <QProgressBar>

#include <optional>

#include "ui/playground/drawing_list.h"
#include "ui/widgets/clip_player.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::ui {

/// One drawing at one of its denoising steps. It follows the newest step until the slider is moved.
class DrawingView : public QFrame {
  Q_OBJECT

 public:
  /// `tools` go in its header.
  explicit DrawingView(const QList<QAction*>& tools);

  /// Another drawing, or news of the same.
  void present(const Drawing& drawing);
  void presentNothing(const QString& title, const QString& advice);
  /// "estimate" or "state"
  QString watched() const;

 private:
  /// What one place of the slider shows: files with `rows` frames each.
  struct Source {
    QStringList files;
    int rows = 1;

    bool operator==(const Source&) const = default;
  };

  /// Reads the disk. The frames of a long clip are reduced to fit in memory.
  static QList<QImage> framesOf(const Source& source);

  std::vector<int> places() const;
  void showPlace();
  void load();
  void showFrame();

  std::optional<Drawing> drawing_;
  int wantedStep_ = -1;  ///< -1 follows the newest
  Source wanted_;
  Source shown_;
  QList<QImage> frames_;
  bool isLoading_ = false;

  ElidedLabel* caption_;
  ElidedLabel* details_;
  QTabBar* kind_;
  PictureGrid* picture_;
  EmptyState* empty_;
  QProgressBar* progress_;
  QSlider* slider_;
  QLabel* position_;
  ClipPlayer* player_;
  QWidget* header_;
  QWidget* scrubber_;
};

}  // namespace calotype::ui
