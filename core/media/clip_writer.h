#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/image.h"

namespace calotype {

/// Whether the name ends in .mp4 or .gif, in either case.
bool is_writable_clip_name(const std::filesystem::path& path);

/// The bytes of an MP4 (see encode_mp4) or a looping GIF, as the name's extension says. The frames are all
/// grey or all RGB, and of one size. `rate` is in frames a second; a GIF plays at 50 at most.
std::string encode_clip(const std::vector<Image>& frames, double rate, const std::filesystem::path& name);

}  // namespace calotype
