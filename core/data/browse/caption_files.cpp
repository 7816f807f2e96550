#include "core/data/browse/caption_files.h"

#include <unistd.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/sources/folder_source.h"
#include "core/data/sources/table.h"
#include "core/data/sources/text_encoding.h"

namespace calotype {
namespace {

constexpr size_t kMostListingsKept = 64;

std::optional<std::string> bytes_if_present(const fs::path& path) {
  return fs::exists(path) ? std::optional(SliceReader({path}).read_all(kLongestCaption)) : std::nullopt;
}

std::string version_of(const std::optional<std::string>& bytes) {
  return bytes ? to_hex(hash_bytes(*bytes)) : "absent";
}

/// A link stays a link, and the file that it leads to is replaced. But in the hub's cache, all files of the
/// same content lead to one blob, which is named after it.
void replace_keeping_mode(const fs::path& path, const std::string& bytes) {
  if (!fs::exists(path)) return write_file_atomically(path, bytes);
  const fs::path target = fs::canonical(path);
  if (fs::is_symlink(path) && target.parent_path().filename() == "blobs")
    return write_file_atomically(path, bytes);
  if (::access(target.c_str(), W_OK) != 0) throw IoError("write", path, errno);
  const fs::perms mode = fs::status(target).permissions();
  write_file_atomically(target, bytes);
  std::error_code unsupported;  // as on FAT
  fs::permissions(target, mode, unsupported);
}

}  // namespace

const Listing& CaptionFiles::listing_of(const fs::path& folder) {
  std::error_code absent;
  const fs::file_time_type changed = fs::last_write_time(folder, absent);
  if (const auto kept = listings_.find(folder); kept != listings_.end() && kept->second.first == changed)
    return kept->second.second;
  if (listings_.size() >= kMostListingsKept) listings_.clear();
  return listings_.insert_or_assign(folder, std::pair(changed, Listing(folder))).first->second.second;
}

std::optional<fs::path> CaptionFiles::captioning_table(const fs::path& root, const fs::path& name) {
  for (fs::path inner = name; !inner.empty();) {
    inner = inner.parent_path();
    const std::vector<std::string>& files = listing_of(root / inner).files;
    const auto found = std::ranges::find_if(files, [](const std::string& file) {
      return role_of(file) == FileRole::Table && extension_of(file) != "parquet";
    });
    if (found == files.end()) continue;
    const fs::path table = root / inner / *found;
    if (!captioned_by_table_.contains(table)) {
      std::set<std::string> captioned;
      const DataConfig& config = dataset_.config();
      read_table(table, {.caption_column = config.caption_column, .text_encoding = config.text_encoding},
                 [&](const TableRow& row) {
                   if (row.caption.empty()) return;
                   captioned.insert(fold_name((inner / row.file).lexically_normal().native()));
                 });
      captioned_by_table_[table] = std::move(captioned);
    }
    return captioned_by_table_[table].contains(fold_name(name.native())) ? std::optional(table)
                                                                         : std::nullopt;
  }
  return std::nullopt;
}

fs::path CaptionFiles::locate(int64_t sample) {
  const Store& store = dataset_.index().stores[dataset_.sample(sample).store];
  const std::set<std::string>& kinds = dataset_.findings().kinds[store.source];
  const std::string source = dataset_.sources()[store.source].path.filename();
  const auto refuse = [](const auto&... why) { throw InputError(printable(cat(why...))); };
  if (store.kind == Store::Kind::Idx)
    refuse("An IDX file holds no captions, and Calotype does not change its labels.");
  if (store.kind == Store::Kind::Archive)
    refuse("The caption is inside the archive ", store.name, ". Unpack that to edit it.");
  if (kinds.contains("list")) refuse("The caption is a row of ", source, ". Edit it there.");
  if (kinds.contains("folders of records"))
    refuse("The caption is in a record of ", source, ". Edit it there.");

  const fs::path name = dataset_.name(sample);
  if (std::ranges::any_of(kinds, [](const std::string& kind) { return role_of(kind) == FileRole::Table; })) {
    if (const auto table = captioning_table(store.path, name))
      refuse("The caption is a row of ", table->lexically_relative(store.path).string(), ". Edit it there.");
  }
  const fs::path folder = (store.path / name).parent_path();
  const auto guesses = caption_file_names(name.filename());
  if (fs::is_regular_file(folder / guesses[0])) return folder / guesses[0];
  const Listing& listing = listing_of(folder);
  for (const std::string& guess : guesses) {
    if (const std::string* found = listing.find(guess)) return folder / *found;
  }
  // NAME.txt would also caption a picture that differs only in its extension.
  const bool has_twin = std::ranges::any_of(listing.files, [&](const std::string& file) {
    return file != name.filename() && role_of(file) == FileRole::Media &&
           fs::path(file).stem() == name.stem();
  });
  return folder / (has_twin ? name.filename().string() + ".txt" : guesses[0]);
}

CaptionFile CaptionFiles::read(int64_t sample) {
  const fs::path path = locate(sample);
  try {
    const std::optional<std::string> bytes = bytes_if_present(path);
    std::string text = decode_text(bytes.value_or(""), dataset_.config().text_encoding).text;
    if (text.ends_with('\n')) text.pop_back();
    return {path, text, version_of(bytes)};
  } catch (const UnusableFile& error) {
    throw InputError(cat(printable(path.string()), " cannot be read: ", error.what(), "."));
  }
}

CaptionFile CaptionFiles::write(int64_t sample, const std::string& text,
                                const std::optional<std::string>& version) {
  listings_.clear();  // a folder's time is too coarse to rely on here
  const fs::path path = locate(sample);
  try {
    const std::optional<std::string> before = bytes_if_present(path);
    if (version && *version != version_of(before))
      throw UnusableFile("it has changed on disk since it was read. Read it again, and repeat the edit");
    const std::string bytes = encode_text_like(before.value_or(""), text, dataset_.config().text_encoding);
    if (bytes.size() > kLongestCaption)
      throw UnusableFile("a caption may have at most " + format_bytes(kLongestCaption));
    replace_keeping_mode(path, bytes);
  } catch (const UnusableFile& error) {
    throw InputError(cat(printable(path.string()), " was not saved: ", error.what(), "."));
  }
  return read(sample);
}

}  // namespace calotype
