#include "core/data/sources/inspector.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/media/clip.h"

namespace calotype {
namespace {

/// Raise it when a change to decoding would give other facts for the same file.
constexpr uint64_t kRecordVersion = 1;

// A record is the facts as they lie in memory, then their hash.
static_assert(std::has_unique_object_representations_v<MediaFacts>);

std::string record_bytes(const std::vector<MediaFacts>& facts) {
  std::string bytes(facts.size() * sizeof(MediaFacts), '\0');
  if (!facts.empty()) std::memcpy(bytes.data(), facts.data(), bytes.size());
  return bytes + to_hex(hash_bytes(bytes));
}

std::vector<MediaFacts> read_record(const fs::path& path) {
  try {
    const std::string bytes = read_file(path);
    std::vector<MediaFacts> facts(bytes.size() / sizeof(MediaFacts));
    const std::string_view body(bytes.data(), facts.size() * sizeof(MediaFacts));
    if (facts.empty() || bytes.substr(body.size()) != to_hex(hash_bytes(body))) return {};
    std::memcpy(facts.data(), body.data(), body.size());
    return facts;
  } catch (const IoError&) {
    return {};
  }
}

uint64_t record_key(const SourceOptions& source, const ScanOptions& options) {
  const uint64_t key = hash_number(options.clip_frames, hash_bytes(source.path.native(), kRecordVersion));
  if (!options.windows) return key;
  const auto& [rate, frames, rule, stride, count, multiple] = *options.windows;
  return hash_bytes(cat(std::bit_cast<uint64_t>(rate), " ", frames, " ", static_cast<int>(rule), " ", stride,
                        " ", count, " ", multiple),
                    key);
}

std::vector<FrameSpan> usable_windows(const Timeline& timeline, const WindowOptions& options,
                                      TimeRange range) {
  try {
    std::vector<FrameSpan> spans = window_spans(timeline, options, range);
    if (spans.size() <= std::numeric_limits<decltype(MediaFacts::frames)>::max()) return spans;
    throw UnusableFile(cat("it gives ", counted(std::ssize(spans), "window"),
                           ", too many for one file; cut it into shorter clips"));
  } catch (const ShortClip& error) {
    throw UnusableFile(cat(error.what(), "; lower data.frames, or set data.windows to full"));
  }
}

/// Of a still, the start is its timestamp and the length 0.
std::vector<FrameSpan> parts_taken(const Timeline& timeline, const ScanOptions& options, TimeRange range) {
  if (options.windows && timeline.ticks.size() > 1) return usable_windows(timeline, *options.windows, range);
  std::vector<FrameSpan> stills;
  for (const int64_t tick : spread_frames(timeline, options.clip_frames, range)) stills.push_back({tick, 0});
  return stills;
}

std::vector<MediaFacts> decode_facts(const SliceReader& file, const ScanOptions& options, TimeRange range,
                                     const std::stop_token& stop) {
  const auto format = sniff_picture(file.read(0, kSignatureBytes));
  if (format && format != PictureFormat::Bmp) {
    const std::string bytes = file.read_all(kLargestPictureFile);
    if (const PictureFacts picture = verify_picture(bytes); !picture.animated) {
      return {{.stamp = file.stamp(),
               .content = hash_content(bytes),
               .size = picture.size,
               .has_alpha = picture.has_alpha}};
    }
  }
  const ClipFacts clip = scan_clip(file, [&] {
    if (stop.stop_requested()) throw UnusableFile("the scan was stopped");
  });
  const uint64_t content = file.hash();
  const std::vector<FrameSpan> parts = parts_taken(clip.timeline, options, range);
  std::vector<MediaFacts> frames;
  frames.reserve(parts.size());
  for (const auto& [start, length] : parts) {
    frames.push_back({file.stamp(), content, start, clip.size, true, clip.has_alpha,
                      static_cast<uint16_t>(frames.size()), static_cast<uint16_t>(parts.size()),
                      static_cast<uint16_t>(length)});
  }
  return frames;
}

}  // namespace

Inspector::Inspector(const SourceOptions& source, const ScanOptions& options) : options_(options) {
  if (options.cache_folder.empty()) return;
  record_path_ = options.cache_folder / "scans" / to_hex(record_key(source, options));
  known_ = read_record(record_path_);
}

std::vector<MediaFacts> Inspector::inspect(const FileSlice& slice, const std::stop_token& stop,
                                           TimeRange range) {
  const SliceReader file(slice);
  // The record tells the parts of a clip apart by stamps of their own.
  const uint64_t key = range == TimeRange()
                           ? file.stamp()
                           : hash_number(std::bit_cast<uint64_t>(range.from),
                                         hash_number(std::bit_cast<uint64_t>(range.to), file.stamp()));
  const auto known = std::ranges::equal_range(known_, key, {}, &MediaFacts::stamp);
  std::vector<MediaFacts> facts = known.empty() || options_.read_again
                                      ? decode_facts(file, options_, range, stop)
                                      : std::vector<MediaFacts>(known.begin(), known.end());
  for (MediaFacts& part : facts) part.stamp = key;
  if (!file.is_fresh()) {
    const std::scoped_lock lock(mutex_);
    seen_.insert(seen_.end(), facts.begin(), facts.end());
  }
  for (MediaFacts& part : facts) part.stamp = file.stamp();
  return facts;
}

void Inspector::save(bool saw_everything) {
  if (!saw_everything) seen_.insert(seen_.end(), known_.begin(), known_.end());
  const auto key = [](const MediaFacts& facts) { return std::pair(facts.stamp, facts.frame); };
  std::ranges::sort(seen_, {}, key);
  seen_.erase(std::ranges::unique(seen_, {}, key).begin(), seen_.end());
  if (record_path_.empty() || std::ranges::equal(seen_, known_, {}, key, key)) return;
  try {
    create_folders(record_path_.parent_path());
    write_file_atomically(record_path_, record_bytes(seen_));
  } catch (const IoError&) {
    return;
  }
}

}  // namespace calotype
