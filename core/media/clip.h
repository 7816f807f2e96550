#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/media/picture.h"
#include "core/media/timeline.h"

// Decoding of videos and animated GIFs. Every failure is an UnusableFile.
namespace calotype {

struct ClipFacts {
  Size size;  ///< upright, in square pixels
  bool has_alpha = false;
  Timeline timeline;
};

/// Decodes every frame, to prove that the clip is sound and to learn when each appears. `pulse` is called
/// for each frame, and may throw to give up.
ClipFacts scan_clip(const SliceReader& file, const std::function<void()>& pulse = {});

/// The frames with the given timestamps, which come from scan_clip and ascend; they may repeat.
std::vector<Picture> decode_frames(const SliceReader& file, std::span<const int64_t> ticks,
                                   Colour background = {255, 255, 255});

}  // namespace calotype
