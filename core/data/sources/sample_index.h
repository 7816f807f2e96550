#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/idx.h"
#include "core/media/image_ops.h"
#include "core/media/media_file.h"

namespace calotype {

/// What holds samples: a tree of files, a tar archive or an IDX array.
struct Store {
  enum class Kind { Folder, Archive, Idx };

  Kind kind = Kind::Folder;
  int source = 0;
  fs::path path;     ///< of a compressed archive: its unpacked copy
  std::string name;  ///< relative to the dataset; empty for a folder
  std::shared_ptr<const IdxArray> array;
};

/// What a scan learns by decoding a picture, or a frame or window of a clip.
struct MediaFacts {
  uint64_t stamp = 0;    ///< SliceReader::stamp
  uint64_t content = 0;  ///< SliceReader::hash
  int64_t tick = 0;      ///< which frame; of a window, its FrameSpan::start
  Size size;
  bool is_frame = false;  ///< read by FFmpeg
  bool has_alpha = false;
  uint16_t frame = 0;          ///< its place among those taken from the clip
  uint16_t frames = 1;         ///< how many were taken
  uint16_t window_length = 0;  ///< 0 for a still

  bool is_window() const { return window_length > 0; }
};

/// One picture or window. It holds no pointers, and its texts lie in the index's pool, to keep millions of
/// them small.
struct Sample {
  MediaFacts media;
  uint64_t mask_content = 0;  ///< 0 without a mask file
  uint64_t offset = 0;        ///< in its archive
  uint64_t texts = 0;
  uint32_t length = 0;  ///< in its archive
  uint32_t member = 0;  ///< its place in its archive or array, or which mention in a list
  uint32_t store = 0;
  int32_t label = -1;
  float repeats = 1;
  bool held_out = false;
};

/// A picture that a sample is conditioned on.
struct Reference {
  MediaFacts media;
  std::string file;    ///< relative to its sample's store, or absolute
  uint64_t owner = 0;  ///< its sample's `texts`
};

struct SampleTexts {
  std::string_view name;
  std::string_view caption;
  std::string_view mask;
  std::string_view short_caption;
  std::string_view caption_suffix;
};

struct SkippedFile {
  int source = 0;
  std::string file;  ///< relative to the dataset
  std::string reason;

  bool operator==(const SkippedFile&) const = default;
};

/// What a scan found besides samples.
struct ScanFindings {
  std::vector<std::set<std::string>> kinds;  ///< for each source: "class folders", "metadata.csv"...
  std::vector<SkippedFile> skipped;
  std::map<std::string, int64_t> other_files;  ///< by extension: those that are no picture, caption or mask
  int64_t legacy_texts = 0;                    ///< files that were not Unicode
  int64_t several_line_captions = 0;
};

/// All that training keeps in memory of a dataset.
class SampleIndex {
 public:
  std::vector<Store> stores;
  std::vector<Sample> samples;
  std::vector<std::string> class_names;  ///< one for each label; none if no sample is labelled
  bool class_captions = false;           ///< a sample without a caption has the name of its class
  double frame_rate = 0;                 ///< of the windows

  void add(Sample sample, const SampleTexts& texts, std::span<const Reference> references = {});
  void shrink_to_fit();

  /// Relative to the dataset: "cats/a.jpg", "shard-0.tar/a.jpg" or "train-images-idx3-ubyte#7".
  std::string name(const Sample& sample) const;
  /// Stays with a sample when others are added or removed.
  uint64_t id(const Sample& sample) const;
  /// Mixes a window's start, length and rate into `hash`. A still leaves it as it is.
  uint64_t with_window(const MediaFacts& media, uint64_t hash) const;
  std::string_view caption(const Sample& sample) const;
  std::string_view short_caption(const Sample& sample) const { return text(sample, 3); }
  std::string_view caption_suffix(const Sample& sample) const { return text(sample, 4); }
  FileSlice file(const Sample& sample) const;
  fs::path mask_file(const Sample& sample) const;
  std::span<const Reference> references(const Sample& sample) const;
  fs::path reference_file(const Sample& sample, const Reference& reference) const;

  /// Covers all that training sees: pictures, masks, references, captions, labels, repeats, the split and the
  /// order.
  uint64_t fingerprint() const;
  uint64_t memory_bytes() const;

 private:
  std::string_view text(const Sample& sample, int which) const;

  std::string pool_;                   ///< for each sample: its SampleTexts, each ended by a zero
  std::vector<Reference> references_;  ///< by owner
};

}  // namespace calotype
