#include "core/checkpoints/validation_losses.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/json.h"
#include "core/base/paths.h"

namespace calotype {
namespace {

constexpr uint64_t kScanBytes = uint64_t{1} << 20;
constexpr uint64_t kCheckedBytes = 256;

uint64_t checksum_before(const File& file, uint64_t offset) {
  const uint64_t count = std::min(offset, kCheckedBytes);
  return hash_bytes(file.read_at(offset - count, count));
}

/// Adds where the lines that hold `word` start.
void find_lines(std::string_view lines, std::string_view word, std::set<size_t>& starts) {
  for (size_t at = 0;;) {
    const void* found = ::memmem(lines.data() + at, lines.size() - at, word.data(), word.size());
    if (found == nullptr) return;
    at = static_cast<const char*>(found) - lines.data();
    starts.insert(lines.rfind('\n', at) + 1);
    at += word.size();
  }
}

}  // namespace

ValidationLosses::ValidationLosses(const RunFolder& run)
    : events_(run.events_file()),
      cache_(user_cache_folder() / "validation" / (to_hex(hash_bytes(events_.string())) + ".json")) {}

bool ValidationLosses::update() {
  const std::map<int64_t, double> before = losses_;
  try {
    const File file(events_, O_RDONLY);
    const uint64_t size = file.size();
    if (offset_ == 0 && size > kScanBytes) recall();
    if (offset_ > 0 && checksum_before(file, offset_) != tail_) {
      losses_.clear();
      offset_ = remembered_ = 0;
    }
    for (uint64_t wanted = kScanBytes; offset_ < size;) {
      const std::string text = file.read_at(offset_, std::min(wanted, size - offset_));
      const size_t whole_lines = text.rfind('\n') + 1;
      if (whole_lines == 0 && text.size() < wanted) break;
      if (whole_lines == 0) wanted *= 2;
      take_lines(std::string_view(text).substr(0, whole_lines));
      offset_ += whole_lines;
    }
    tail_ = checksum_before(file, offset_);
  } catch (const IoError&) {  // the run has not written its first event
    losses_.clear();
    offset_ = remembered_ = 0;
  }
  if (offset_ > remembered_ + kScanBytes) remember();
  return losses_ != before;
}

void ValidationLosses::take_lines(std::string_view lines) {
  std::set<size_t> starts;
  find_lines(lines, R"("type":"validation")", starts);
  find_lines(lines, R"("type":"start")", starts);
  for (const size_t start : starts) {
    try {
      const Json event = parse_json(lines.substr(start, lines.find('\n', start) - start), "event");
      const int64_t step = event.at("step");
      if (event.at("type") == "start") losses_.erase(losses_.upper_bound(step), losses_.end());
      if (event.at("type") == "validation") losses_[step] = event.at("metrics").at("loss").get<double>();
    } catch (const std::exception&) {
      continue;  // a damaged line, or a loss that was not finite
    }
  }
}

void ValidationLosses::recall() {
  try {
    const Json kept = read_json_file(cache_);
    losses_ = kept.at("losses").get<std::map<int64_t, double>>();
    tail_ = kept.at("tail");
    offset_ = remembered_ = kept.at("offset");
  } catch (const std::exception&) {
    losses_.clear();
  }
}

void ValidationLosses::remember() {
  remembered_ = offset_;
  try {
    create_folders(cache_.parent_path());
    write_file_atomically(cache_, to_json_text({{"offset", offset_}, {"tail", tail_}, {"losses", losses_}}));
  } catch (const IoError&) {
    return;  // the next listing is only slower
  }
}

}  // namespace calotype
