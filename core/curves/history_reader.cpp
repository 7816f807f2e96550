#include "core/curves/history_reader.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "core/base/error.h"
#include "core/curves/step_scanner.h"

namespace calotype {
namespace {

constexpr uint64_t kBatchesAtOnce = 32;
constexpr uint64_t kMostReadingThreads = 4;
constexpr uint64_t kUsualLongestLine = 4096;

/// Adds the whole lines that start from `first` to before `end`, of a file of `size` bytes. Returns where the
/// last of them ends, or 0.
uint64_t read_lines(const File& file, uint64_t first, uint64_t end, uint64_t size, EventBatch& batch) {
  const uint64_t origin = first == 0 ? 0 : first - 1;  // the byte before tells whether a line starts there
  const uint64_t span = end - origin;
  std::string text = file.read_at(origin, std::min(size - origin, span + kUsualLongestLine));
  size_t start = 0;
  if (first > 0) {
    start = std::min<size_t>(text.find('\n'), span) + 1;
    if (start >= span) return 0;
  }
  for (uint64_t wanted = 2 * (span + kUsualLongestLine); text.find('\n', span - 1) == std::string::npos;
       wanted *= 2) {
    text = file.read_at(origin, std::min(size - origin, wanted));
    if (text.size() < wanted) break;
  }

  StepScanner scanner;
  uint64_t reached = 0;
  for (size_t stop = 0; start < span && (stop = text.find('\n', start)) != std::string::npos;) {
    const std::string_view line(text.data() + start, stop + 1 - start);
    if (const RunEvent* step = scanner.scan(line)) {
      batch.add(*step);
    } else if (const std::optional<RunEvent> event = RunEvent::parse(line)) {
      batch.add(*event);
    }
    start = stop + 1;
    reached = origin + start;
  }
  return reached;
}

}  // namespace

std::vector<EventBatch> HistoryReader::read_more() {
  caught_up_ = true;
  std::error_code unreadable;
  if (!fs::exists(path_, unreadable)) return {};  // the run has not written its first event
  const File file(path_, O_RDONLY);
  const uint64_t size = file.size();
  if (size <= offset_) return {};

  const uint64_t count = std::min(kBatchesAtOnce, (size - offset_ + batch_bytes_ - 1) / batch_bytes_);
  std::vector<EventBatch> batches(count);
  std::vector<uint64_t> reached(count);
  std::atomic<uint64_t> next = 0;
  const auto work = [&] {
    for (uint64_t at = next++; at < count; at = next++) {
      const uint64_t first = offset_ + at * batch_bytes_;
      reached[at] = read_lines(file, first, std::min(size, first + batch_bytes_), size, batches[at]);
    }
  };
  {
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 <
           std::min<uint64_t>({count, std::thread::hardware_concurrency(), kMostReadingThreads}))
      helpers.push_back(std::async(std::launch::async, work));
    work();
    for (std::future<void>& helper : helpers) helper.get();
  }
  const uint64_t furthest = std::ranges::max(reached);
  if (furthest == 0) return {};  // one line, which is unfinished
  caught_up_ = offset_ + count * batch_bytes_ >= size;
  offset_ = furthest;
  return batches;
}

RunHistory read_history(const RunFolder& run) {
  RunHistory history;
  for (HistoryReader reader(run.events_file()); !reader.is_caught_up();) {
    for (const EventBatch& batch : reader.read_more()) history.add(batch);
  }
  return history;
}

}  // namespace calotype
