#include "core/hub/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <thread>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/hub/checksum.h"
#include "core/hub/fetch.h"

namespace calotype {
namespace {

constexpr std::chrono::duration<double> kHubPoll(0.05);

std::string cache_folder_name(const std::string& repository) {
  return "models--" + join(split(repository, '/'), "--");
}

/// Python's filelock may remove the file as it lets go, and a lock on a removed file excludes nobody.
bool is_still_linked(const File& file) {
  struct stat facts{};
  return ::fstat(file.descriptor(), &facts) != 0 || facts.st_nlink > 0;
}

}  // namespace

HubCache::HubCache(const fs::path& root, const std::string& repository)
    : folder_(root / cache_folder_name(repository)),
      locks_(root / ".locks" / cache_folder_name(repository)) {}

std::optional<std::string> HubCache::commit_of(const std::string& revision) const {
  if (is_hash(revision, HubHash::GitSha1)) return revision;
  try {
    const std::string commit(trim(read_file(folder_ / "refs" / revision, 1024)));
    return is_hash(commit, HubHash::GitSha1) ? std::optional(commit) : std::nullopt;
  } catch (const IoError&) {
    return std::nullopt;
  }
}

void HubCache::remember(const std::string& revision, const std::string& commit) const {
  if (commit_of(revision) == commit) return;  // so a cache that is read-only and up to date works
  const fs::path file = folder_ / "refs" / revision;
  create_folders(file.parent_path());
  write_file_atomically(file, commit);
}

std::vector<std::string> HubCache::files_of(const std::string& commit) const {
  std::vector<std::string> paths;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(snapshot(commit), absent)) {
    if (entry.is_regular_file(absent)) paths.push_back(entry.path().lexically_relative(snapshot(commit)));
  }
  return paths;
}

File HubCache::lock(const std::string& hash, const std::function<bool()>& cancelled) const {
  create_folders(locks_);
  for (;; wait_unless_cancelled(kHubPoll.count(), cancelled)) {
    File file(locks_ / (hash + ".lock"), O_RDWR | O_CREAT);
    // On a file system without locks, the checksum still keeps a mixed download out of the cache.
    const bool is_busy = ::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (!is_busy && is_still_linked(file)) return file;
  }
}

void HubCache::link(const std::string& hash, const std::string& commit, const std::string& path) const {
  const fs::path entry = snapshot(commit) / path;
  create_folders(entry.parent_path());
  const fs::path staging = staging_path(entry);
  std::error_code no_links;
  fs::create_symlink(blob(hash).lexically_relative(entry.parent_path()), staging, no_links);
  fs::rename(no_links ? blob(hash) : staging, entry);
}

void wait_unless_cancelled(double seconds, const std::function<bool()>& cancelled) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  do {
    if (cancelled && cancelled()) throw FetchCancelled();
    std::this_thread::sleep_for(kHubPoll);
  } while (std::chrono::steady_clock::now() < end);
}

}  // namespace calotype
