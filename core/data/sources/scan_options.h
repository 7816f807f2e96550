#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/data/sources/text_decoding.h"
#include "core/media/timeline.h"

namespace calotype {

/// How far a long task has come. `total` is 0 while it is unknown.
struct TaskProgress {
  std::string task;
  int64_t done = 0;
  int64_t total = 0;
};

/// Called often, on the thread that began the task. It may throw, to abandon the task.
using ReportProgress = std::function<void(const TaskProgress&)>;

inline constexpr const char* kCacheInsideDataset =
    "The cache folder lies inside the dataset, which is never written to. Set data.cache to a folder outside "
    "it.";

struct SourceOptions {
  fs::path path;
  fs::path masks;  ///< a folder of masks named like the pictures
  double repeats = 1;
  bool held_out = false;
  std::vector<fs::path> references;  ///< folders of reference pictures, named like the pictures
  std::string caption_suffix;        ///< in place of a record's own
};

struct ScanOptions {
  std::vector<SourceOptions> sources;
  CaptionLines caption_lines = CaptionLines::First;
  std::string caption_column;
  std::string text_encoding = "windows-1252";
  std::vector<std::string> class_names;
  std::vector<std::string> only_classes;  ///< names or numbers, like the next
  std::vector<std::string> without_classes;
  bool class_captions = false;
  bool short_captions = false;  ///< whether to keep them
  bool folder_repeats = true;
  int64_t clip_frames = 1;
  std::optional<WindowOptions> windows;  ///< if set, a clip gives windows and not stills
  int64_t min_frames = 1;                ///< of a window
  double validation_fraction = 0;
  std::optional<int64_t> max_samples;

  fs::path cache_folder;    ///< for what was learnt of each file, and unpacked shards; may be empty
  bool read_again = false;  ///< decode even the files that are known and unchanged
  int threads = 1;
  ReportProgress progress;
};

}  // namespace calotype
