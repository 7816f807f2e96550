#include "core/data/sources/inspector.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "core/base/error.h"
#include "core/base/hash.h"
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

std::vector<MediaFacts> decode_facts(const SliceReader& file, int64_t clip_frames,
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
  const std::vector<int64_t> ticks = spread_frames(clip.timeline, clip_frames);
  std::vector<MediaFacts> frames;
  frames.reserve(ticks.size());
  for (const int64_t tick : ticks) {
    frames.push_back({file.stamp(), content, tick, clip.size, true, clip.has_alpha,
                      static_cast<uint16_t>(frames.size()), static_cast<uint32_t>(ticks.size())});
  }
  return frames;
}

}  // namespace

Inspector::Inspector(const SourceOptions& source, const ScanOptions& options) : options_(options) {
  if (options.cache_folder.empty()) return;
  const uint64_t key = hash_number(options.clip_frames, hash_bytes(source.path.native(), kRecordVersion));
  record_path_ = options.cache_folder / "scans" / to_hex(key);
  known_ = read_record(record_path_);
}

std::vector<MediaFacts> Inspector::inspect(const FileSlice& slice, const std::stop_token& stop) {
  const SliceReader file(slice);
  const auto known = std::ranges::equal_range(known_, file.stamp(), {}, &MediaFacts::stamp);
  const std::vector<MediaFacts> facts = known.empty() || options_.read_again
                                            ? decode_facts(file, options_.clip_frames, stop)
                                            : std::vector<MediaFacts>(known.begin(), known.end());
  if (!file.is_fresh()) {
    const std::scoped_lock lock(mutex_);
    seen_.insert(seen_.end(), facts.begin(), facts.end());
  }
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
