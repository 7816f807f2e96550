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

/// Is given each picture, with the number of frames in a row that show it.
using TakeFrames = std::function<void(Picture picture, int64_t count)>;

/// Streams a span of the frames that resample_frames picks at `rate`, keeping none of them.
void decode_window(const SliceReader& file, double rate, FrameSpan span, Colour background,
                   const TakeFrames& take);

}  // namespace calotype
