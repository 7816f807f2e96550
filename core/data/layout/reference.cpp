#include "core/data/layout/reference.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/media/clip.h"

namespace calotype {
namespace {

constexpr int64_t kWidestReferenceAspect = 8;
constexpr int kFewestReferenceTokens = 4;  // along a side

Picture decode_still(const SliceReader& file) {
  const auto format = sniff_picture(file.read(0, kSignatureBytes));
  if (format && format != PictureFormat::Bmp) return decode_picture(file.read_all(kLargestPictureFile));
  return decode_frames(file, spread_frames(scan_clip(file).timeline, 1)).front();
}

}  // namespace

std::string reference_problem(Size picture, int unit) {
  const auto [shorter, longer] = std::minmax(picture.width, picture.height);
  if (longer > kWidestReferenceAspect * shorter) {
    return cat("it is ", picture.width, "x", picture.height, ", and one side of a reference may be at most ",
               kWidestReferenceAspect, " times the other; crop it");
  }
  if (shorter < kFewestReferenceTokens * unit) {
    return cat("it is ", picture.width, "x", picture.height,
               ", and each side of a reference must be at least ", kFewestReferenceTokens * unit,
               "; enlarge it");
  }
  return "";
}

Framing reference_framing(Size picture, int unit, int64_t most_area) {
  if (picture.area() > most_area) {
    const double scale = std::sqrt(static_cast<double>(most_area) / static_cast<double>(picture.area()));
    picture = {static_cast<int>(picture.width * scale), static_cast<int>(picture.height * scale)};
  }
  picture = {std::max(picture.width, unit), std::max(picture.height, unit)};  // in an area of a few tokens
  return {.resized = picture, .target = floor_to_multiples(picture, unit), .filter = Filter::Lanczos};
}

Image prepare_reference(const Image& picture, int unit, int64_t most_area) {
  if (const std::string problem = reference_problem(size_of(picture), unit); !problem.empty()) {
    throw UnusableFile(problem);
  }
  return apply_framing(picture, reference_framing(size_of(picture), unit, most_area), 0.5);
}

Image read_reference(const fs::path& path, int unit, int channels) {
  try {
    return with_channels(prepare_reference(decode_still(SliceReader({path})).colour, unit), channels);
  } catch (const UnusableFile& error) {
    throw InputError(cat(printable(path.string()), " cannot be a reference picture: ", error.what(), "."));
  }
}

Image read_still(const fs::path& path, int channels) {
  try {
    return with_channels(decode_still(SliceReader({path})).colour, channels);
  } catch (const UnusableFile& error) {
    throw InputError(cat(printable(path.string()), " cannot be read as a picture: ", error.what(), "."));
  }
}

}  // namespace calotype
