#include "core/run/events.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/event_line.h"

namespace calotype {

std::optional<Json> parse_event(std::string_view line) {
  try {
    Json event = parse_json(line, "event");
    const auto has = [&](const char* key) { return event.is_object() && event.contains(key); };
    const bool is_event = has("type") && event["type"].is_string() && has("time") &&
                          event["time"].is_number() && has("attempt") && event["attempt"].is_number_integer();
    const bool has_sound_attempt = is_event && event["attempt"] >= 0 && event["attempt"] <= INT32_MAX;
    return has_sound_attempt ? std::optional(std::move(event)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

PatientAppender::PatientAppender(const fs::path& path) : file_(path, O_WRONLY | O_CREAT | O_APPEND) {}

void PatientAppender::append(std::string_view text) {
  held_ += text;
  std::ignore = flush();
}

std::error_code PatientAppender::flush() {
  while (!held_.empty()) {
    const ssize_t put = ::write(file_.descriptor(), held_.data(), held_.size());
    if (put < 0 && errno != EINTR) return {errno, std::generic_category()};
    if (put > 0) held_.erase(0, put);
  }
  return {};
}

void PatientAppender::sync() {
  ::fdatasync(file_.descriptor());
}

int64_t close_last_attempt(const fs::path& events_file) {
  if (!fs::exists(events_file)) return 0;
  int64_t attempt = 0;
  size_t whole_lines = 0;
  {
    const MappedFile file(events_file);
    std::string_view text = file.bytes();
    whole_lines = text.rfind('\n') + 1;
    text = text.substr(0, whole_lines);
    while (!text.empty() && attempt == 0) {
      text.remove_suffix(1);
      const size_t start = text.rfind('\n') + 1;
      if (const auto event = parse_event(text.substr(start))) attempt = (*event)["attempt"];
      text = text.substr(0, start);
    }
  }
  fs::resize_file(events_file, whole_lines);
  return attempt;
}

std::vector<Json> EventReader::read_more(size_t most_bytes) {
  std::string text;
  caught_up_ = true;
  try {
    const File file(path_, O_RDONLY);
    const uint64_t size = file.size();
    if (size <= offset_) return {};
    for (size_t wanted = std::max<size_t>(most_bytes, 1);; wanted *= 2) {  // until it holds a whole line
      caught_up_ = size - offset_ <= wanted;
      text = file.read_at(offset_, std::min<uint64_t>(wanted, size - offset_));
      if (caught_up_ || text.find('\n') != std::string::npos) break;
    }
  } catch (const IoError&) {
    return {};  // the run has not written its first event
  }
  std::vector<Json> events;
  std::string_view rest = text;
  for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    if (auto event = parse_event(rest.substr(0, end))) events.push_back(std::move(*event));
    rest.remove_prefix(end + 1);
    offset_ += end + 1;
  }
  return events;
}

std::vector<Json> read_all_events(const fs::path& events_file) {
  return EventReader(events_file).read_more(std::numeric_limits<size_t>::max());
}

}  // namespace calotype
