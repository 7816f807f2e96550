#pragma once

#include <optional>

#include "ui/widgets/elements.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::ui {

/// One model's way out of the noise: the current frame enlarged, the filmstrip, and a still to compare with.
class TrajectoryRow : public QWidget {
  Q_OBJECT

 public:
  struct Content {
    QString title;  ///< without one, the row has no labels and no place for a still
    QList<QImage> frames;
    QStringList underlines;  ///< for each frame, the name of a colour
    bool isClip = false;     ///< clips are wide, so the current frame gets more of the row
    QImage finished;         ///< shown if there are no frames
    std::optional<QImage> still;
    QString stillTitle;
    QString stillHelp;
  };

  /// Takes the accessible names of its three parts.
  TrajectoryRow(const QString& frame, const QString& strip, const QString& still);

  void present(const Content& content);
  void showFrame(int frame);

 signals:
  void chosen(int frame);

 private:
  QLabel* title_;
  QLabel* stillTitle_;
  PictureGrid* frame_;
  PictureGrid* strip_;
  PictureGrid* still_;
  QWidget* header_;
  QHBoxLayout* pictures_;
};

}  // namespace calotype::ui
