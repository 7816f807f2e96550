#pragma once

#include <cstdint>
#include <vector>

#include "core/media/image_ops.h"

// Aspect buckets by kohya's rules, so that a dataset falls into the buckets that its owner knows.
namespace calotype {

struct BucketOptions {
  int resolution = 1024;  ///< the square root of the area
  int step = 64;
  int min_side = 256;
  int max_side = 2048;
};

/// Sorted by width, then height.
std::vector<Size> make_buckets(const BucketOptions& options);

/// The picture's own size if that is a bucket, else the first with the nearest ratio of width to height.
Size nearest_bucket(const std::vector<Size>& buckets, Size picture);

/// Without enlarging: a picture over the area shrinks to about that area, on a multiple of the step along the
/// side that keeps its shape better. Others keep their size.
Size shrunk_to_area(Size picture, const BucketOptions& options);

/// Rounds each side down to a multiple of `step`, but not to nothing.
Size floor_to_multiples(Size size, int step);

/// The picture scaled until it just covers `target`, with sides rounded half up.
Size covering_size(Size picture, Size target);

}  // namespace calotype
