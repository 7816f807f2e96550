#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/base/files.h"
#include "core/base/json.h"

// events.jsonl: one JSON object a line, each with `type`, `time` and `attempt` (docs/run-folder.md).
namespace calotype {

/// Appends to a file. What a full disk refuses is held, and written once there is room.
class PatientAppender {
 public:
  explicit PatientAppender(const fs::path& path);

  void append(std::string_view text);
  /// Tries again. Returns why text is still held, if it is.
  std::error_code flush();
  void sync();

 private:
  File file_;
  std::string held_;
};

/// Readies an events file for a new writer: drops a torn last line, and returns the last attempt (0 if none).
int64_t close_last_attempt(const fs::path& events_file);

/// Follows an events file as it grows. Lines that are unfinished or are not events are passed over.
class EventReader {
 public:
  explicit EventReader(fs::path events_file) : path_(std::move(events_file)) {}

  /// The events completed since the last call, from about `most_bytes` of the file.
  std::vector<Json> read_more(size_t most_bytes = size_t{1} << 22);
  /// Whether the last read_more() reached the end.
  bool is_caught_up() const { return caught_up_; }

 private:
  fs::path path_;
  uint64_t offset_ = 0;
  bool caught_up_ = false;
};

std::vector<Json> read_all_events(const fs::path& events_file);

}  // namespace calotype
