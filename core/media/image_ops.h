#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>

#include "core/base/image.h"

namespace calotype {

struct Size {
  int width = 0;
  int height = 0;

  int64_t area() const { return int64_t{width} * height; }
  auto operator<=>(const Size&) const = default;
};

using Colour = std::array<uint8_t, 3>;

inline Size size_of(const Image& image) {
  return {image.width, image.height};
}

/// Whether `size` is `model` at some scale, to within a pixel and 2%.
bool has_shape_of(Size size, Size model);

enum class Filter { Box, Bicubic, Lanczos };

/// A rectangle of pixels.
struct Window {
  int left = 0;
  int top = 0;
  Size size;
};

/// Antialiased resampling with Pillow's geometry, on which published recipes and their numbers rest.
Image resize(const Image& image, Size size, Filter filter);
/// A window of resize(image, size, filter), at the cost of the window alone.
Image resize(const Image& image, Size size, Filter filter, const Window& window);

Image mirror(const Image& image);
/// Turns a picture upright. `orientation` is the EXIF tag, 1 to 8.
Image turn_upright(Image image, int orientation);
Size upright_size(Size stored, int orientation);

/// Grey from RGB by Rec. 601 luma, or RGB from grey.
Image with_channels(Image image, int channels);
/// `count` channels from `first` on.
Image take_channels(const Image& image, int first, int count);

}  // namespace calotype
