#include "core/media/clip_writer.h"

#include <algorithm>
#include <vips/vips8>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/media/image_ops.h"
#include "core/media/mp4_writer.h"
#include "core/media/vips_runtime.h"

namespace calotype {
namespace {

constexpr int kShortestGifDelay = 2;  // hundredths of a second; players slow anything shorter to a tenth

std::string encode_gif(const std::vector<Image>& frames, double rate) {
  const auto hundredths_before = [&](size_t frame) {
    return static_cast<int>(100 * static_cast<double>(frame) / rate);
  };
  std::vector<uint8_t> pages;
  std::vector<int> milliseconds;
  for (size_t at = 0; at < frames.size(); ++at) {
    const Image colour = with_channels(frames[at], 3);
    pages.insert(pages.end(), colour.pixels.begin(), colour.pixels.end());
    milliseconds.push_back(10 *
                           std::max(kShortestGifDelay, hundredths_before(at + 1) - hundredths_before(at)));
  }
  start_vips();
  const auto [width, height] = size_of(frames.front());
  vips::VImage strip =
      vips::VImage::new_from_memory(pages.data(), pages.size(), width,
                                    height * static_cast<int>(frames.size()), 3, VIPS_FORMAT_UCHAR)
          .copy(vips::VImage::option()->set("interpretation", VIPS_INTERPRETATION_sRGB));
  strip.set("page-height", height);
  strip.set("delay", milliseconds);
  strip.set("loop", 0);
  return saved_bytes(strip, ".gif");
}

}  // namespace

bool is_writable_clip_name(const std::filesystem::path& path) {
  const std::string extension = lower_ascii(path.extension().string());
  return extension == ".mp4" || extension == ".gif";
}

std::string encode_clip(const std::vector<Image>& frames, double rate, const std::filesystem::path& name) {
  if (!is_writable_clip_name(name))
    throw InputError(cat(printable(name.string()), " cannot hold a clip. End the name in .mp4 or .gif."));
  const auto is_like_first = [&](const Image& frame) { return size_of(frame) == size_of(frames.front()); };
  if (frames.empty() || rate <= 0 || !std::ranges::all_of(frames, is_like_first))
    throw std::invalid_argument("a clip needs frames of one size, and a rate above 0");
  return lower_ascii(name.extension().string()) == ".gif" ? encode_gif(frames, rate)
                                                          : encode_mp4(frames, rate);
}

}  // namespace calotype
