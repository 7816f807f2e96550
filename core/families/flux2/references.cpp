#include "core/families/flux2/references.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype::flux2 {
namespace {

constexpr int64_t kShortestReferenceSide = 64;
constexpr int64_t kLargestReferenceRatio = 8;
constexpr double kLargestReferenceArea = 1024 * 1024;

}  // namespace

PictureSize reference_size(PictureSize picture, const std::string& source) {
  const auto [shorter, longer] = std::minmax(picture.width, picture.height);
  if (shorter < kShortestReferenceSide || longer > kLargestReferenceRatio * shorter) {
    throw InputError(cat(source, " is ", picture.width, " x ", picture.height,
                         ". A reference needs sides of at least ", kShortestReferenceSide,
                         " pixels, and neither over ", kLargestReferenceRatio, " times the other."));
  }
  const double scale = std::sqrt(kLargestReferenceArea / static_cast<double>(picture.width * picture.height));
  if (scale >= 1) return picture;
  const auto scaled = [&](int64_t side) { return static_cast<int64_t>(static_cast<double>(side) * scale); };
  return {scaled(picture.width), scaled(picture.height)};
}

Tensor encode_reference(const Image& picture, const Autoencoder& autoencoder) {
  const at::NoGradGuard frozen;
  Tensor pixels =
      to_tensor(picture).expand({1, autoencoder.image_channels(), -1, -1});  // grey serves as colour
  for (const int64_t axis : {2, 3}) {
    const int64_t excess = pixels.size(axis) % autoencoder.compression();
    pixels = pixels.narrow(axis, excess / 2, pixels.size(axis) - excess);
  }
  return autoencoder.encode(to_signed_unit(pixels));
}

}  // namespace calotype::flux2
