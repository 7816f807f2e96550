#include "core/data/layout/framing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace calotype {
namespace {

bool can_halve(Size size, Size target) {
  return size.width >= 2 * target.width && size.height >= 2 * target.height;
}

Size halved(Size size) {
  return {size.width / 2, size.height / 2};
}

/// Ties go to the even side, as in the references.
int scaled_side(int length, double scale) {
  return static_cast<int>(std::min(std::nearbyint(length * scale), 1e9));
}

}  // namespace

Window Framing::window(double position) const {
  // Each of the excess + 1 offsets has an equal share of [0, 1], and 0.5 gives floor(excess / 2).
  const auto offset = [&](int excess) {
    return std::max(0, static_cast<int>(std::ceil(position * (excess + 1))) - 1);
  };
  return {offset(resized.width - target.width), offset(resized.height - target.height), target};
}

Framing native_framing(Size picture, int unit, int resolution) {
  if (picture.area() >= int64_t{resolution} * resolution) {
    const double width = resolution * std::sqrt(static_cast<double>(picture.width) / picture.height);
    picture = {static_cast<int>(width), static_cast<int>(width * picture.height / picture.width)};
  }
  const Size target = floor_to_multiples(picture, unit);
  return {target, target};
}

Framing native_framing(Size picture, int unit, int resolution, int64_t most_cells) {
  const auto cells = [&](Size size) { return size.area() / unit / unit; };
  Size target = native_framing(picture, unit, resolution).target;
  if (cells(target) > most_cells) {
    const int smaller = static_cast<int>(unit * std::sqrt(static_cast<double>(most_cells)));
    target = native_framing(picture, unit, smaller).target;
  }
  if (cells(target) > most_cells) {  // a sliver, whose short side is already one cell
    (target.width > target.height ? target.width : target.height) = static_cast<int>(most_cells) * unit;
  }
  return {target, target};
}

Framing square_framing(Size picture, int side) {
  const Size target = {side, side};
  while (can_halve(picture, target)) picture = halved(picture);
  const double scale = static_cast<double>(side) / std::min(picture.width, picture.height);
  return {{scaled_side(picture.width, scale), scaled_side(picture.height, scale)}, target, true};
}

Framing area_framing(Size picture, int unit, int64_t area) {
  const auto pixels = static_cast<double>(area);
  const double most_cells = std::ceil(pixels / unit / unit);  // binds only for a sliver
  const auto side = [&](double squared) {
    return unit * static_cast<int>(std::clamp(std::nearbyint(std::sqrt(squared) / unit), 1.0, most_cells));
  };
  const double aspect = static_cast<double>(picture.width) / picture.height;
  const Size target = {side(pixels * aspect), side(pixels / aspect)};
  const double scale = std::max(static_cast<double>(target.width) / picture.width,
                                static_cast<double>(target.height) / picture.height);
  return {{scaled_side(picture.width, scale), scaled_side(picture.height, scale)}, target};
}

Framing ratio_framing(Size picture, int unit, int resolution) {
  constexpr std::array kRatios = {1.0, 1.16, 4.0 / 3, 1.5, 16.0 / 9, 2.0, 2.5, 3.0};
  const double own = static_cast<double>(picture.height) / picture.width;
  const auto oriented = [&](double ratio) { return own < 1 ? 1 / ratio : ratio; };
  const double nearest =
      oriented(std::ranges::min(kRatios, {}, [&](double ratio) { return std::abs(oriented(ratio) - own); }));
  const auto side = [&](double scale) { return unit * std::max(1, scaled_side(resolution / unit, scale)); };
  const Size target = {side(1 / std::sqrt(nearest)), side(std::sqrt(nearest))};
  return {.resized = covering_size(picture, target), .target = target, .filter = Filter::Lanczos};
}

Framing bucket_framing(Size picture, Size bucket) {
  return {covering_size(picture, bucket), bucket};
}

Framing shrinking_bucket_framing(Size picture, const BucketOptions& options) {
  const Size resized = shrunk_to_area(picture, options);
  Size bucket = floor_to_multiples(resized, options.step);
  const int longest =
      std::max(1, options.resolution * options.resolution / options.step / options.step) * options.step;
  bucket = {std::min(bucket.width, longest), std::min(bucket.height, longest)};
  const bool covers = resized.width >= bucket.width && resized.height >= bucket.height;
  return {covers ? resized : covering_size(picture, bucket), bucket};
}

Image apply_framing(const Image& image, const Framing& framing, double crop_position) {
  if (framing.halves_first && can_halve(size_of(image), framing.target)) {
    return apply_framing(resize(image, halved(size_of(image)), Filter::Box), framing, crop_position);
  }
  return resize(image, framing.resized, framing.filter, framing.window(crop_position));
}

}  // namespace calotype
