#include "tests/media/pictures.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "core/base/text.h"
#include "core/media/image_writer.h"
#include "core/media/picture.h"
#include "tests/support/process.h"

namespace calotype::test {

Image gradient(int width, int height, int variant) {
  Image image = Image::filled(width, height, 3, 0);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      uint8_t* pixel = &image.pixels[image.offset(x, y)];
      pixel[0] = 30 + 190 * x / width;
      pixel[1] = 40 + 170 * y / height + variant / 200;
      pixel[2] = 30 + variant * 37 % 200;
    }
  }
  return image;
}

std::string png_of(const Image& image) {
  return encode_image(image, "a.png");
}

Image read_image(const fs::path& path) {
  return decode_picture(read_file(path)).colour;
}

int levels_between(const fs::path& first, const fs::path& second) {
  return largest_difference(decode_picture(read_file(first)).colour,
                            decode_picture(read_file(second)).colour);
}

int largest_difference(const Image& a, const Image& b) {
  if (size_of(a) != size_of(b) || a.channels != b.channels) return 256;
  int largest = 0;
  for (size_t at = 0; at < a.pixels.size(); ++at)
    largest = std::max(largest, std::abs(a.pixels[at] - b.pixels[at]));
  return largest;
}

double mean_difference(const Image& a, const Image& b) {
  if (size_of(a) != size_of(b) || a.channels != b.channels) return 256;
  double sum = 0;
  for (size_t at = 0; at < a.pixels.size(); ++at) sum += std::abs(a.pixels[at] - b.pixels[at]);
  return sum / static_cast<double>(a.pixels.size());
}

void run_tool(std::vector<std::string> command) {
  command.insert(command.begin(), "/usr/bin/env");
  const Outcome outcome = Process(command).wait();
  if (outcome.status != 0) throw std::runtime_error(join(command, " ") + " failed: " + outcome.err);
}

}  // namespace calotype::test
