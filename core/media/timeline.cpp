#include "core/media/timeline.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"

namespace calotype {
namespace {

/// Matroska and FLV round timestamps to milliseconds: frame 2 of 30 a second is at 0.067 s, not 0.0667.
constexpr double kTimestampSlack = 1e-3;
constexpr double kMostResampledFrames = 1e7;

std::vector<int64_t> window_starts(int64_t spare, const WindowOptions& options) {
  std::vector<int64_t> starts = {0};
  if (options.rule == WindowRule::Uniform) {
    const int64_t count = std::min(options.count, spare + 1);
    for (int64_t at = 1; at < count; ++at) starts.push_back(at * spare / (count - 1));
  } else if (options.rule == WindowRule::Chunk || options.rule == WindowRule::Slide) {
    const int64_t stride = options.rule == WindowRule::Chunk ? options.frames : options.stride;
    for (int64_t start = stride; start <= spare; start += stride) starts.push_back(start);
  }
  return starts;
}

int64_t resampled_count(double seconds, double rate) {
  const double count = std::max(1.0, std::ceil((seconds - 2 * kTimestampSlack) * rate));
  if (count > kMostResampledFrames) {
    throw UnusableFile(cat("it lasts ", format_duration(seconds), "; cut it into shorter clips"));
  }
  return static_cast<int64_t>(count);
}

TimeRange within_clip(TimeRange range, const Timeline& timeline) {
  if (range.from > 0 && range.from >= timeline.seconds()) {
    throw UnusableFile(cat("it lasts ", format_fixed(timeline.seconds(), 2),
                           " s, but its part is to start at ", format_fixed(range.from, 2), " s"));
  }
  return {range.from, std::min(range.to, timeline.seconds())};
}

}  // namespace

bool has_appeared(int64_t ticks, double tick_seconds, double time) {
  return static_cast<double>(ticks) * tick_seconds <= time + kTimestampSlack;
}

int64_t Timeline::frame_at(double time) const {
  const auto later = std::ranges::partition_point(
      ticks, [&](int64_t tick) { return has_appeared(tick - ticks.front(), tick_seconds, time); });
  return later == ticks.begin() ? ticks.front() : *(later - 1);
}

std::vector<int64_t> resample_frames(const Timeline& timeline, double rate) {
  std::vector<int64_t> frames(resampled_count(timeline.seconds(), rate));
  for (size_t at = 0; at < frames.size(); ++at)
    frames[at] = timeline.frame_at(static_cast<double>(at) / rate);
  return frames;
}

std::vector<int64_t> spread_frames(const Timeline& timeline, int64_t count, TimeRange range) {
  range = within_clip(range, timeline);
  std::vector<int64_t> frames;
  const double span = (range.to - range.from) / static_cast<double>(count);
  for (int64_t at = 0; at < count; ++at) {
    const int64_t frame = timeline.frame_at(range.from + (static_cast<double>(at) + 0.5) * span);
    if (frames.empty() || frames.back() != frame) frames.push_back(frame);
  }
  return frames;
}

std::vector<FrameSpan> window_spans(const Timeline& timeline, const WindowOptions& options, TimeRange range) {
  range = within_clip(range, timeline);
  const int64_t end = resampled_count(range.to, options.rate);
  const int64_t first = range.from > 0 ? std::min(resampled_count(range.from, options.rate), end - 1) : 0;
  const int64_t available = end - first;
  int64_t length = options.frames;
  if (options.rule == WindowRule::Full) {
    length = (std::min(length, available) - 1) / options.frame_multiple * options.frame_multiple + 1;
  }
  if (available < length) {
    throw ShortClip(cat("it lasts ", format_fixed(range.to - range.from, 2), " s, which is ",
                        counted(available, "frame"), " at ", options.rate, " a second, but a window takes ",
                        length, " (", format_fixed(static_cast<double>(length) / options.rate, 2), " s)"));
  }
  std::vector<FrameSpan> spans;
  for (const int64_t start : window_starts(available - length, options))
    spans.push_back({first + start, length});
  return spans;
}

std::vector<std::vector<int64_t>> frame_windows(const Timeline& timeline, const WindowOptions& options) {
  const std::vector<int64_t> frames = resample_frames(timeline, options.rate);
  std::vector<std::vector<int64_t>> windows;
  for (const auto& [start, length] : window_spans(timeline, options)) {
    windows.emplace_back(frames.begin() + start, frames.begin() + start + length);
  }
  return windows;
}

}  // namespace calotype
