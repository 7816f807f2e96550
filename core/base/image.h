#pragma once

#include <cstdint>
#include <vector>

namespace calotype {

/// An 8-bit picture, [height, width, channels]: grey (1 channel) or sRGB (3).
struct Image {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<uint8_t> pixels;

  static Image filled(int width, int height, int channels, uint8_t level);
  size_t offset(int x, int y) const { return (static_cast<size_t>(y) * width + x) * channels; }
  bool operator==(const Image&) const = default;
};

/// Lays pictures with equal channels out in rows of `columns`, `gap` pixels apart, in cells that fit the
/// largest.
Image tile_images(const std::vector<Image>& images, int columns, int gap);

}  // namespace calotype
