#include "core/data/layout/buckets.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace calotype {
namespace {

double ratio_of(Size size) {
  return static_cast<double>(size.width) / size.height;
}

int rounded_side(double side) {
  return static_cast<int>(std::clamp(side + 0.5, 1.0, 1e9));
}

}  // namespace

std::vector<Size> make_buckets(const BucketOptions& options) {
  const auto [resolution, step, min_side, max_side] = options;
  std::set<Size> buckets = {floor_to_multiples({resolution, resolution}, step)};
  for (int width = min_side; width <= max_side; width += step) {
    const int height = std::min(max_side, resolution * resolution / width / step * step);
    if (height >= min_side) buckets.insert({{width, height}, {height, width}});
  }
  return {buckets.begin(), buckets.end()};
}

Size nearest_bucket(const std::vector<Size>& buckets, Size picture) {
  if (std::ranges::binary_search(buckets, picture)) return picture;
  return std::ranges::min(buckets, {},
                          [&](Size bucket) { return std::abs(ratio_of(bucket) - ratio_of(picture)); });
}

Size shrunk_to_area(Size picture, const BucketOptions& options) {
  if (picture.area() <= int64_t{options.resolution} * options.resolution) return picture;
  const double ratio = ratio_of(picture);
  const auto on_step = [&](double side) {
    return std::max(1, rounded_side(side) / options.step) * options.step;
  };
  const int width = on_step(options.resolution * std::sqrt(ratio));
  const int height = on_step(options.resolution / std::sqrt(ratio));
  const double error_by_width = std::abs(ratio_of({width, on_step(width / ratio)}) - ratio);
  const double error_by_height = std::abs(ratio_of({on_step(height * ratio), height}) - ratio);
  return error_by_width < error_by_height ? Size{width, rounded_side(width / ratio)}
                                          : Size{rounded_side(height * ratio), height};
}

Size floor_to_multiples(Size size, int step) {
  return {std::max(1, size.width / step) * step, std::max(1, size.height / step) * step};
}

Size covering_size(Size picture, Size target) {
  const double scale = std::max(static_cast<double>(target.width) / picture.width,
                                static_cast<double>(target.height) / picture.height);
  return {rounded_side(picture.width * scale), rounded_side(picture.height * scale)};
}

}  // namespace calotype
