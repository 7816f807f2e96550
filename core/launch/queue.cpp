#include "core/launch/queue.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/run/run_folder.h"

namespace calotype {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QueueEntry, run, gpus_wanted, named, has_started, gpus, buses)

namespace {

/// Machines may share a home folder.
fs::path queue_folder() {
  return user_data_folder() / "queue" / host_name();
}

File locked_file(const fs::path& path) {
  File file(path, O_RDWR | O_CREAT);
  if (TEMP_FAILURE_RETRY(::flock(file.descriptor(), LOCK_EX)) != 0) throw IoError("lock", path, errno);
  return file;
}

/// Held for every look at the entries, and every change.
File lock_queue() {
  create_folders(queue_folder());
  return locked_file(queue_folder() / "lock");
}

/// By file, which is their order. Those whose process has ended are removed.
std::map<fs::path, QueueEntry> live_entries() {
  std::map<fs::path, QueueEntry> entries;
  for (const auto& item : fs::directory_iterator(queue_folder())) {
    if (item.path().extension() != ".json") continue;
    try {
      const File file(item.path(), O_RDWR);
      if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) == 0) {
        fs::remove(item.path());
      } else {
        entries[item.path()] = parse_json(file.read_at(0, file.size()), item.path());
      }
    } catch (const std::runtime_error&) {
      continue;  // it is just leaving
    }
  }
  return entries;
}

File join_queue(const QueueEntry& entry) {
  const File lock = lock_queue();
  const auto entries = live_entries();
  const int64_t last =
      entries.empty() ? 0 : std::strtoll(entries.rbegin()->first.stem().c_str(), nullptr, 10);
  File file = locked_file(queue_folder() / (zero_padded(last + 1, 9) + ".json"));
  file.write(to_json_text(entry));
  return file;
}

bool wants_the_same(const QueueEntry& one, const QueueEntry& other) {
  return one.named.empty() || std::ranges::find_first_of(one.named, other.named) != one.named.end();
}

}  // namespace

std::vector<QueueEntry> read_queue() {
  std::vector<QueueEntry> entries;
  if (!fs::exists(queue_folder())) return entries;
  const File lock = lock_queue();
  for (auto& [file, entry] : live_entries()) entries.push_back(std::move(entry));
  return entries;
}

QueuePlace::QueuePlace(QueueEntry entry) : entry_(std::move(entry)), file_(join_queue(entry_)) {}

QueuePlace::~QueuePlace() {
  ::unlink(file_.path().c_str());
}

bool QueuePlace::try_to_start(const std::function<std::vector<GpuFacts>()>& list_gpus) {
  const File lock = lock_queue();
  std::vector<QueueEntry> ahead;
  std::vector<QueueEntry> started;
  for (const auto& [file, other] : live_entries()) {
    if ((other.gpus_wanted == 0) != (entry_.gpus_wanted == 0)) continue;
    if (other.has_started) started.push_back(other);
    if (!other.has_started && file < file_.path()) ahead.push_back(other);
  }
  waiting_ahead_ = std::ssize(ahead);
  if (std::ranges::any_of(ahead, [&](const QueueEntry& other) { return wants_the_same(other, entry_); })) {
    reason_ = cat("Behind ", counted(waiting_ahead_, "waiting job"), " in the queue.");
    return false;
  }
  if (entry_.gpus_wanted == 0 && !started.empty()) {
    reason_ = cat("Next in the queue, after ", fs::path(started.front().run).filename().string(), ".");
    return false;
  }
  if (entry_.gpus_wanted > 0 && !take_gpus(list_gpus(), ahead, started)) return false;
  entry_.has_started = true;
  store();
  return true;
}

bool QueuePlace::take_gpus(const std::vector<GpuFacts>& gpus, const std::vector<QueueEntry>& ahead,
                           const std::vector<QueueEntry>& started) {
  std::vector<const GpuFacts*> free;
  int64_t used_by_others = 0;
  for (const GpuFacts& gpu : gpus) {
    const auto holds = [&](const QueueEntry& other) { return std::ranges::count(other.buses, gpu.bus) > 0; };
    const auto names = [&](const QueueEntry& other) {
      return std::ranges::count(other.named, gpu.index) > 0;
    };
    if (!entry_.named.empty() && !names(entry_)) continue;
    if (std::ranges::any_of(started, holds) || std::ranges::any_of(ahead, names)) continue;
    if (gpu.is_busy) {
      ++used_by_others;
    } else {
      free.push_back(&gpu);
    }
  }
  if (std::ssize(free) < entry_.gpus_wanted) {
    reason_ =
        cat("Waiting for ", counted(entry_.gpus_wanted, "GPU"),
            entry_.named.empty() ? "" : " " + to_json_text(entry_.named), ": ", free.size(), " free",
            used_by_others > 0 ? cat(", ", used_by_others, " busy with work from outside the queue.") : ".");
    return false;
  }
  free.resize(entry_.gpus_wanted);
  for (const GpuFacts* gpu : free) {
    entry_.gpus.push_back(gpu->index);
    entry_.buses.push_back(gpu->bus);
  }
  if (!entry_.named.empty()) entry_.gpus = entry_.named;  // in the user's order
  return true;
}

void QueuePlace::store() {
  const std::string text = to_json_text(entry_);
  file_.write_at(0, text);
  fs::resize_file(file_.path(), text.size());
}

}  // namespace calotype
