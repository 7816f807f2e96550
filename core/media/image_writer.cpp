#include "core/media/image_writer.h"

#include <map>
#include <vips/vips8>

#include "core/base/text.h"
#include "core/media/vips_runtime.h"

namespace calotype {
namespace {

/// Extension -> libvips' format with its options.
const std::map<std::string, const char*> kImageSavers = {{".png", ".png[strip]"},
                                                         {".jpg", ".jpg[Q=95,strip]"},
                                                         {".jpeg", ".jpg[Q=95,strip]"},
                                                         {".webp", ".webp[lossless,strip]"}};

}  // namespace

bool is_writable_image_name(const std::filesystem::path& path) {
  return kImageSavers.contains(lower_ascii(path.extension().string()));
}

std::string encode_image(const Image& image, const std::filesystem::path& name) {
  start_vips();
  const auto picture =
      vips::VImage::new_from_memory(const_cast<uint8_t*>(image.pixels.data()), image.pixels.size(),
                                    image.width, image.height, image.channels, VIPS_FORMAT_UCHAR);
  return saved_bytes(picture, kImageSavers.at(lower_ascii(name.extension().string())));
}

}  // namespace calotype
