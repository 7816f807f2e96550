#include "core/media/clip.h"

#include "core/media/clip_reader.h"

namespace calotype {
namespace {

/// Reads on from where `reader` stands. Gives fewer frames than asked for if one is not met.
std::vector<Picture> collect_frames(ClipReader& reader, std::span<const int64_t> ticks, Colour background) {
  std::vector<Picture> frames;
  while (frames.size() < ticks.size() && reader.next() && reader.tick() <= ticks[frames.size()]) {
    if (reader.tick() < ticks[frames.size()]) continue;
    const Picture picture = reader.picture(background);
    while (frames.size() < ticks.size() && ticks[frames.size()] == reader.tick()) frames.push_back(picture);
  }
  return frames;
}

}  // namespace

ClipFacts scan_clip(const SliceReader& file, const std::function<void()>& pulse) {
  ClipReader reader(file);
  ClipFacts facts = {.size = reader.size(), .timeline = {.tick_seconds = reader.tick_seconds()}};
  std::vector<int64_t>& ticks = facts.timeline.ticks;
  while (reader.next()) {
    if (pulse) pulse();
    facts.has_alpha = facts.has_alpha || reader.has_alpha();
    ticks.push_back(reader.tick());
  }
  if (ticks.empty()) throw UnusableFile("it has no frames");
  reader.expect_declared_length();
  const int64_t usual_gap = ticks.size() > 1 ? (ticks.back() - ticks.front()) / (std::ssize(ticks) - 1) : 1;
  facts.timeline.end = reader.end_tick() > ticks.back() ? reader.end_tick() : ticks.back() + usual_gap;
  return facts;
}

std::vector<Picture> decode_frames(const SliceReader& file, std::span<const int64_t> ticks,
                                   Colour background) {
  if (ticks.empty()) return {};
  if (ClipReader reader(file); reader.seek(ticks.front())) {
    std::vector<Picture> frames = collect_frames(reader, ticks, background);
    if (frames.size() == ticks.size()) return frames;
  }
  ClipReader reader(file);  // from the start, exactly as the scan read it
  std::vector<Picture> frames = collect_frames(reader, ticks, background);
  if (frames.size() < ticks.size()) throw UnusableFile("it no longer has the frames that it had");
  return frames;
}

void decode_window(const SliceReader& file, double rate, FrameSpan span, Colour background,
                   const TakeFrames& take) {
  auto reader = std::make_unique<ClipReader>(file);
  if (!reader->next()) throw UnusableFile("it has no frames");
  const int64_t origin = reader->tick();
  const auto stands_by = [&](const ClipReader& any, int64_t frame) {
    return has_appeared(any.tick() - origin, any.tick_seconds(), static_cast<double>(frame) / rate);
  };
  if (span.start > 0) {
    auto ahead = std::make_unique<ClipReader>(file);
    const auto skipped = static_cast<int64_t>(static_cast<double>(span.start) / rate / ahead->tick_seconds());
    if (ahead->seek(origin + skipped) && ahead->next() && stands_by(*ahead, span.start))
      reader = std::move(ahead);
  }
  // Only the next timestamp tells how long a picture stays on screen.
  for (int64_t frame = span.start, end = span.start + span.length; frame < end;) {
    const bool has_next = reader->next();
    const int64_t first = frame;
    while (frame < end && !(has_next && stands_by(*reader, frame))) ++frame;
    if (frame > first) take(reader->previous_picture(background), frame - first);
  }
}

}  // namespace calotype
