#pragma once

#include "core/data/shots.h"

// Small pictures of a view, unflipped and cropped at the centre. None has a side over `side`, and none is
// larger than in training. All throw UnusableFile.
namespace calotype {

/// As training sees it.
ShotImages render_thumbnail(const Views& views, View view, int channels, int side);

struct Uncropped {
  std::vector<Image> frames;  ///< one for a still
  std::optional<Image> mask;
  std::vector<Image> references;  ///< as training sees them
};

/// With what the crop cuts off. This one is as large as `side` and the file allow, whatever the training
/// size.
Uncropped render_uncropped(const Views& views, View view, int channels, int side);

/// The part that training keeps, in the pixels of the file.
Window crop_in_original(const Views& views, View view);

}  // namespace calotype
