#pragma once

#include <QImage>

#include "core/run/preview_index.h"

namespace calotype::ui {

/// Where all cells stand in their trajectories and their clips.
struct Moment {
  double share = 1;  ///< of each cell's own denoising steps
  bool showsState = false;
  int frame = 0;
};

/// A cell of a comparison, in memory.
struct CellPictures {
  PreviewIndex index;
  QList<QImage> frames;  ///< a picture is a clip of one frame
  QImage states;         ///< filmstrips, or null
  QImage estimates;
  QString clipFile;

  /// Reduced until it holds about that many pixels in all. Reads the disk, and throws if it cannot.
  static CellPictures read(const fs::path& folder, double mostPixels);
  QImage at(const Moment& moment) const;
};

}  // namespace calotype::ui
