#include "core/data/sources/listing.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/base/text.h"
#include "core/data/sources/text_decoding.h"

namespace calotype {
namespace {

using Words = std::set<std::string, std::less<>>;

const Words kMediaExtensions = {"png",  "jpg",  "jpeg", "jpe",  "jfif", "webp", "bmp", "tif",
                                "tiff", "avif", "heic", "heif", "jxl",  "gif",  "ppm", "pgm",
                                "pnm",  "mp4",  "m4v",  "mov",  "mkv",  "webm", "avi", "flv",
                                "wmv",  "mpg",  "mpeg", "ogv",  "mts",  "m2ts", "3gp"};
const std::map<std::string, Words> kUnsupportedPictures = {
    {"a vector drawing", {"svg", "svgz", "eps", "ai", "wmf", "emf"}},
    {"a camera's raw file", {"dng", "cr2", "cr3", "nef", "arw", "orf", "rw2", "raf", "pef", "srw"}},
    {"an editor's project", {"psd", "psb", "xcf", "kra", "ora", "clip", "afphoto"}},
    {"a picture in a format that is not read",
     {"exr", "hdr", "tga", "dds", "ico", "jp2", "pcx", "pbm", "qoi"}}};
const Words kSystemNames = {
    "__macosx",   "thumbs.db",    "ehthumbs.db", "desktop.ini", "@eadir",
    "lost+found", "$recycle.bin", "#recycle",    "icon\r",      "system volume information"};
const Words kLeftoverExtensions = {"bak", "tmp", "part", "crdownload"};
const Words kTableNames = {"metadata.jsonl", "metadata.csv", "metadata.tsv", "metadata.parquet"};

}  // namespace

std::string_view stem_of(std::string_view name) {
  return name.substr(0, name.rfind('.'));
}

std::string extension_of(std::string_view name) {
  return lower_ascii(name.substr(std::min(stem_of(name).size() + 1, name.size())));
}

std::string unsupported_reason(std::string_view name) {
  for (const auto& [what, extensions] : kUnsupportedPictures) {
    if (extensions.contains(extension_of(name))) return "it is " + what + "; export it as PNG or JPEG";
  }
  return "";
}

FileRole role_of(std::string_view name) {
  const std::string extension = extension_of(name);
  if (kMediaExtensions.contains(extension)) return FileRole::Media;
  if (extension == "txt" || extension == "caption") return FileRole::Caption;
  if (kTableNames.contains(lower_ascii(name))) return FileRole::Table;
  const bool compressed = extension == "gz" || extension == "bz2" || extension == "xz" || extension == "zst";
  if (extension == "tgz" || (compressed ? extension_of(stem_of(name)) : extension) == "tar") {
    return FileRole::Shard;
  }
  return unsupported_reason(name).empty() ? FileRole::Other : FileRole::UnsupportedPicture;
}

bool is_system_name(std::string_view name) {
  return name.starts_with('.') || name.starts_with("~$") || name.ends_with('~') ||
         kSystemNames.contains(lower_ascii(name)) || kLeftoverExtensions.contains(extension_of(name));
}

Listing::Listing(const fs::path& folder) {
  std::error_code code;
  for (fs::directory_iterator entry(folder, code); !code && entry != fs::directory_iterator();
       entry.increment(code)) {
    std::string name = entry->path().filename().string();
    std::error_code broken_link;
    if (!is_system_name(name))
      (entry->is_directory(broken_link) ? folders : files).push_back(std::move(name));
  }
  if (code) error = code.message();
  std::ranges::sort(files);
  std::ranges::sort(folders);
}

const std::string* Listing::find(const std::string& name) const {
  if (const auto exact = std::ranges::lower_bound(files, name); exact != files.end() && *exact == name) {
    return &*exact;
  }
  if (by_folded_name_.empty()) {
    for (uint32_t at = 0; at < files.size(); ++at) by_folded_name_.emplace(fold_name(files[at]), at);
  }
  const auto found = by_folded_name_.find(fold_name(name));
  return found == by_folded_name_.end() ? nullptr : &files[found->second];
}

const std::string* Listing::find_media(std::string_view stem) const {
  const std::string prefix = std::string(stem) + ".";
  for (auto at = std::ranges::lower_bound(files, prefix); at != files.end() && at->starts_with(prefix);
       ++at) {
    if (stem_of(*at) == stem && role_of(*at) == FileRole::Media) return &*at;
  }
  for (uint32_t at = 0; at < files.size() && !stems_known_; ++at) {
    if (role_of(files[at]) == FileRole::Media)
      media_by_folded_stem_.emplace(fold_name(stem_of(files[at])), at);
  }
  stems_known_ = true;
  const auto found = media_by_folded_stem_.find(fold_name(stem));
  return found == media_by_folded_stem_.end() ? nullptr : &files[found->second];
}

}  // namespace calotype
