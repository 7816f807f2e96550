#pragma once

#include <vector>

#include "core/curves/event_batch.h"
#include "core/curves/run_history.h"
#include "core/run/run_folder.h"

namespace calotype {

/// Follows an events file as it grows, on several threads where there is much to read. Lines that are
/// unfinished or are not events are passed over.
class HistoryReader {
 public:
  /// A batch holds the lines that start within `batch_bytes` of the file.
  explicit HistoryReader(fs::path events_file, uint64_t batch_bytes = uint64_t{1} << 20)
      : path_(std::move(events_file)), batch_bytes_(batch_bytes) {}

  /// The next few batches, in order.
  std::vector<EventBatch> read_more();
  /// Whether the last read_more() reached the end.
  bool is_caught_up() const { return caught_up_; }

 private:
  fs::path path_;
  uint64_t batch_bytes_;
  uint64_t offset_ = 0;
  bool caught_up_ = false;
};

RunHistory read_history(const RunFolder& run);

}  // namespace calotype
