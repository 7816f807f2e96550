#include "core/compare/cell_cache.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/base/version.h"

namespace calotype {
namespace {

constexpr std::chrono::hours kAbandonedAfter(1);

uint64_t bytes_under(const fs::path& folder) {
  uint64_t total = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator file(folder, gone), end; !gone && file != end; file.increment(gone)) {
    std::error_code not_a_file;
    if (const uint64_t size = file->file_size(not_a_file); !not_a_file) total += size;
  }
  return total;
}

}  // namespace

CellCache::CellCache(uint64_t most_bytes)
    : folder_(user_cache_folder() / "compare"), most_bytes_(most_bytes) {
  try {
    create_folders(folder_);
    const StagedFolder trial(folder_ / "trial");
  } catch (const IoError& error) {
    throw InputError(cat(error.what(), ". Set XDG_CACHE_HOME to a folder that can be written."));
  }
}

fs::path CellCache::entry(const Json& key) {
  // Another release may draw otherwise.
  fs::path path = folder_ / to_hex(hash_bytes(to_json_text(key), hash_bytes(kVersion)));
  std::error_code absent;
  fs::last_write_time(path, fs::file_time_type::clock::now(), absent);
  in_use_.insert(path);
  return path;
}

void CellCache::store(const fs::path& entry, const std::function<void(const fs::path&)>& fill) {
  StagedFolder staged(entry);
  fill(staged.path());
  staged.commit();
}

void CellCache::trim() const {
  struct Held {
    fs::file_time_type used;
    fs::path path;
    uint64_t bytes;
  };
  std::vector<Held> entries;
  uint64_t total = 0;
  std::error_code gone;  // another command may be trimming too
  for (const fs::directory_entry& found : fs::directory_iterator(folder_, gone)) {
    const fs::file_time_type used = found.last_write_time(gone);
    if (gone) continue;
    if (!is_staging_path(found.path())) {
      total += entries.emplace_back(Held{used, found.path(), bytes_under(found.path())}).bytes;
    } else if (fs::file_time_type::clock::now() - used > kAbandonedAfter) {
      fs::remove_all(found.path(), gone);
    }
  }
  std::ranges::sort(entries, {}, &Held::used);
  for (const Held& held : entries) {
    if (total <= most_bytes_) break;
    if (in_use_.contains(held.path)) continue;
    const fs::path aside = staging_path(held.path);
    fs::rename(held.path, aside, gone);
    fs::remove_all(aside, gone);
    total -= held.bytes;
  }
}

}  // namespace calotype
