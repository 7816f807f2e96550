#pragma once

#include <cstdint>

#include "core/data/layout/buckets.h"
#include "core/media/image_ops.h"

namespace calotype {

/// How a picture gets to its training size: it is resized, and then the excess is cropped.
struct Framing {
  Size resized;
  Size target;
  bool halves_first = false;  ///< with a box filter, for as long as that leaves enough
  Filter filter = Filter::Bicubic;

  /// The part that is kept. `position` runs from 0 (left or top) to 1, and 0.5 is the centre.
  Window window(double position) const;
};

/// NiT's native size: sides are rounded down to multiples of `unit`, after a picture of `resolution` squared
/// or more has been scaled to that area. Nothing is cropped.
Framing native_framing(Size picture, int unit, int resolution);

/// The same within a budget of `most_cells` squares of unit x unit pixels, shrinking as little as it takes.
Framing native_framing(Size picture, int unit, int resolution, int64_t most_cells);

/// NiT's and ADM's fixed size: the short side becomes `side`, and the long one is cropped.
Framing square_framing(Size picture, int side);

/// D-OPSD's size: the picture's own shape at `area` pixels, with each side rounded to a multiple of `unit`.
/// The picture covers that.
Framing area_framing(Size picture, int unit, int64_t area);

/// GRN's size: the nearest of 15 ratios from 3:1 to 1:3, at `resolution` squared and rounded likewise. The
/// picture covers that by Lanczos' filter.
Framing ratio_framing(Size picture, int unit, int resolution);

Framing bucket_framing(Size picture, Size bucket);
/// kohya's `bucket_no_upscale`. Only a side shorter than the step is enlarged.
Framing shrinking_bucket_framing(Size picture, const BucketOptions& options);

/// `image` may have been shrunk since the framing was made for it.
Image apply_framing(const Image& image, const Framing& framing, double crop_position);

}  // namespace calotype
