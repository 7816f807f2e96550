#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/media/image_ops.h"
#include "core/media/media_file.h"

// Decoding of still pictures. Every failure is an UnusableFile.
namespace calotype {

inline constexpr int64_t kMostPixels = 500'000'000;
inline constexpr uint64_t kLargestPictureFile = 2'000'000'000;

/// Upright, 8-bit and in sRGB.
struct Picture {
  Image colour;                ///< laid on the background
  std::optional<Image> alpha;  ///< one channel, if the file has transparency
};

struct PictureFacts {
  Size size;  ///< upright
  bool has_alpha = false;
  bool animated = false;  ///< a GIF of several frames: read it as a clip
};

struct DecodeOptions {
  Colour background = {255, 255, 255};
  /// The size that the caller will reduce the picture to. A much larger picture is then shrunk as it is read,
  /// to no less than three times this, so that it is never whole in memory.
  std::optional<Size> wanted;
};

/// Refuses a size that is empty or over kMostPixels.
void check_pixel_limit(Size size);

/// Decodes the whole picture to prove that it is sound, keeping none of it.
PictureFacts verify_picture(std::string_view bytes);

/// The first page or frame. BMP, which libvips lacks, is read as a clip of one frame instead.
Picture decode_picture(std::string_view bytes, const DecodeOptions& options = {});

}  // namespace calotype
