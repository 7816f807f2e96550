#pragma once

#include "ui/widgets/entropy_plot.h"
#include "ui/widgets/picture_grid.h"

namespace calotype::ui {

/// For a sampler that refines digits: a heat map of what the step shown changed, and the entropy curve.
class RefinementRow : public QWidget {
  Q_OBJECT

 public:
  struct Content {
    QList<QImage> changes;  ///< grey, one for each frame
    std::vector<double> entropies;
    int64_t lastStep = 0;
    bool isClip = false;
  };

  RefinementRow();

  void present(const Content& content);
  void showFrame(int frame, int64_t step);

 private:
  QList<QImage> changes_;
  PictureGrid* map_;
  QWidget* mapColumn_;
  EntropyPlot* entropy_;
  QHBoxLayout* row_;
};

}  // namespace calotype::ui
