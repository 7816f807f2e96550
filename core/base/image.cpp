#include "core/base/image.h"

#include <algorithm>

namespace calotype {

Image Image::filled(int width, int height, int channels, uint8_t level) {
  return {width, height, channels,
          std::vector<uint8_t>(static_cast<size_t>(width) * height * channels, level)};
}

Image tile_images(const std::vector<Image>& images, int columns, int gap) {
  if (images.empty()) return {};
  constexpr uint8_t kGapLevel = 64;
  const int count = static_cast<int>(images.size());
  columns = std::min(columns, count);
  const int rows = (count + columns - 1) / columns;
  const int cell_width = std::ranges::max_element(images, {}, &Image::width)->width + gap;
  const int cell_height = std::ranges::max_element(images, {}, &Image::height)->height + gap;
  Image sheet =
      Image::filled(columns * cell_width - gap, rows * cell_height - gap, images[0].channels, kGapLevel);
  for (int index = 0; index < count; ++index) {
    const Image& image = images[index];
    for (int y = 0; y < image.height; ++y) {
      const size_t target = sheet.offset(index % columns * cell_width, index / columns * cell_height + y);
      std::copy_n(&image.pixels[image.offset(0, y)], image.offset(image.width, 0), &sheet.pixels[target]);
    }
  }
  return sheet;
}

}  // namespace calotype
