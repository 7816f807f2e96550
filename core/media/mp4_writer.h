#pragma once

#include <string>
#include <vector>

#include "core/base/image.h"

namespace calotype {

/// An MP4 in yuv420p with its index first, by the first of `encoders` that this FFmpeg has. An odd side grows
/// by a copy of its last row or column.
std::string encode_mp4(const std::vector<Image>& frames, double rate,
                       const std::vector<std::string>& encoders = {"libx264", "libopenh264", "mpeg4"});

}  // namespace calotype
