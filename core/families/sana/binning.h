#pragma once

#include "core/data/dataset.h"

namespace calotype::sana {

/// Whether there are published sizes for a network of that `sample_size`.
bool has_bins(int64_t sample_size);
/// Of those sizes, the one whose shape is nearest.
PictureSize nearest_bin(int64_t sample_size, PictureSize size);
/// Scaled to cover `size`, and cropped at the centre.
Image covering(const Image& picture, PictureSize size);

}  // namespace calotype::sana
