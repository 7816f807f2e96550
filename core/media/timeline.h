#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "core/media/media_file.h"

// Which frames of a clip are used. Everything goes by timestamps, never by a nominal frame rate.
namespace calotype {

/// Whether a frame that comes `ticks` after a clip's first has appeared `time` seconds into the clip.
bool has_appeared(int64_t ticks, double tick_seconds, double time);

/// When each frame of a clip appears.
struct Timeline {
  std::vector<int64_t> ticks;  ///< ascending timestamps, one a frame
  int64_t end = 0;             ///< when the last frame disappears
  double tick_seconds = 0;

  double seconds() const { return static_cast<double>(end - ticks.front()) * tick_seconds; }
  /// The timestamp of the frame on screen `time` seconds into the clip.
  int64_t frame_at(double time) const;
};

/// A part of a clip, in seconds from its start.
struct TimeRange {
  double from = 0;
  double to = std::numeric_limits<double>::infinity();

  bool operator==(const TimeRange&) const = default;
};

/// The clip as it would play at `rate` frames a second: output frame i is the one on screen at i / rate.
std::vector<int64_t> resample_frames(const Timeline& timeline, double rate);

/// For a model of still pictures: the frames at the middles of `count` equal spans, without repeats.
std::vector<int64_t> spread_frames(const Timeline& timeline, int64_t count, TimeRange range = {});

enum class WindowRule {
  Head,     ///< one window at the start
  Chunk,    ///< windows end to end
  Slide,    ///< a window every `stride` frames
  Uniform,  ///< `count` windows from the start to the end
  Full,     ///< one window, as long as the clip and `frames` allow
};

struct WindowOptions {
  double rate = 16;
  int64_t frames = 1;
  WindowRule rule = WindowRule::Head;
  int64_t stride = 1;
  int64_t count = 1;
  int64_t frame_multiple = 1;  ///< a Full window has a multiple of this, plus one (4n + 1)
};

/// A run of the frames that resample_frames gives.
struct FrameSpan {
  int64_t start = 0;
  int64_t length = 0;
};

class ShortClip : public UnusableFile {
 public:
  using UnusableFile::UnusableFile;
};

/// Where each window lies. Throws ShortClip, with the numbers, if there is room for none.
std::vector<FrameSpan> window_spans(const Timeline& timeline, const WindowOptions& options,
                                    TimeRange range = {});

/// The timestamps of those windows' frames.
std::vector<std::vector<int64_t>> frame_windows(const Timeline& timeline, const WindowOptions& options);

}  // namespace calotype
