#include "core/families/sana/binning.h"

#include <algorithm>
#include <cmath>

#include "core/nn/tensor_io.h"

namespace calotype::sana {
namespace {

/// Heights and widths, in units of `sample_size` pixels.
using Bins = std::vector<std::pair<int64_t, int64_t>>;

Bins bins_for(int64_t sample_size) {
  Bins bins = {{16, 64}, {16, 58}, {18, 56}, {18, 54}, {18, 52}, {20, 50}, {20, 48}, {22, 46}, {22, 44},
               {22, 42}, {24, 42}, {24, 40}, {26, 38}, {26, 36}, {28, 36}, {28, 34}, {30, 34}, {30, 32},
               {32, 32}, {32, 30}, {34, 30}, {34, 28}, {36, 28}, {36, 26}, {38, 26}, {40, 24}, {42, 24},
               {44, 22}, {46, 22}, {48, 20}, {50, 20}, {54, 18}, {64, 16}};
  if (sample_size >= 64)
    bins.insert(bins.end(), {{16, 62}, {16, 60}, {52, 18}, {56, 18}, {58, 16}, {60, 16}, {62, 16}});
  return bins;
}

}  // namespace

bool has_bins(int64_t sample_size) {
  return sample_size == 16 || sample_size == 32 || sample_size == 64 || sample_size == 128;
}

PictureSize nearest_bin(int64_t sample_size, PictureSize size) {
  const double wanted = static_cast<double>(size.height) / static_cast<double>(size.width);
  // The authors list each ratio to two decimals.
  const auto [height, width] = std::ranges::min(bins_for(sample_size), {}, [&](const auto& bin) {
    const double listed =
        std::nearbyint(100 * static_cast<double>(bin.first) / static_cast<double>(bin.second)) / 100;
    return std::pair(std::abs(listed - wanted), listed);
  });
  return {width * sample_size, height * sample_size};
}

Image covering(const Image& picture, PictureSize size) {
  if (size == PictureSize{picture.width, picture.height}) return picture;
  const double scale = std::max(static_cast<double>(size.width) / picture.width,
                                static_cast<double>(size.height) / picture.height);
  const int64_t width = std::max(size.width, static_cast<int64_t>(picture.width * scale));
  const int64_t height = std::max(size.height, static_cast<int64_t>(picture.height * scale));
  const Tensor resized =
      at::upsample_bilinear2d(to_tensor(picture).unsqueeze(0).to(at::kFloat), {height, width},
                              /*align_corners=*/false)[0];
  return to_image(resized.narrow(1, (height - size.height) / 2, size.height)
                      .narrow(2, (width - size.width) / 2, size.width)
                      .round()
                      .to(at::kByte));
}

}  // namespace calotype::sana
