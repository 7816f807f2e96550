#include "core/data/sources/shard_source.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <set>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/json.h"
#include "core/base/numbers.h"
#include "core/base/text.h"
#include "core/data/sources/listing.h"

namespace calotype {
namespace {

using ArchiveReader = std::unique_ptr<archive, decltype(&archive_read_free)>;

constexpr size_t kArchiveBlock = 1 << 16;

/// The shard itself if it is plain, else its unpacked copy, which is made once.
fs::path plain_tar(const fs::path& path, Collector& collector) {
  const SliceReader file({path});
  const ArchiveReader reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_bzip2(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_entry* entry = nullptr;
  if (archive_read_open_filename(reader.get(), path.c_str(), kArchiveBlock) != ARCHIVE_OK ||
      archive_read_next_header(reader.get(), &entry) != ARCHIVE_OK) {
    throw UnusableFile(file.size() == 0 ? "it is empty" : "it is cut short or damaged");
  }
  if (archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE) return path;

  if (collector.options().cache_folder.empty()) throw InputError(kCacheInsideDataset);
  const fs::path folder = collector.options().cache_folder / "shards";
  const fs::path copy = folder / (to_hex(file.hash()) + ".tar");
  if (fs::exists(copy)) return copy;
  create_folders(folder);
  const StagedFolder scratch(copy);  // never committed: it removes whatever a failure leaves
  File unpacked = File::create(scratch.path() / "shard");
  std::string block(16 * kArchiveBlock, '\0');
  while (const la_ssize_t got = archive_read_data(reader.get(), block.data(), block.size())) {
    if (got < 0) throw UnusableFile("it is cut short or damaged");
    unpacked.write({block.data(), static_cast<size_t>(got)});
    collector.pulse();
  }
  unpacked.sync();
  fs::rename(unpacked.path(), copy);
  return copy;
}

struct Member {
  std::string name;
  std::string field;  ///< what follows the first dot of the base name, in lower case
  uint64_t offset = 0;
  uint64_t length = 0;
};

/// Makes samples of a shard's members.
class ShardSamples {
 public:
  ShardSamples(const fs::path& tar, const Candidate& defaults, Collector& collector)
      : tar_(tar), defaults_(defaults), collector_(collector) {
    defaults_.store = collector.add_store({.kind = Store::Kind::Archive, .path = tar, .name = defaults.name});
  }

  void add(const std::string& name, uint64_t offset, uint64_t length) {
    const std::vector<std::string> parts = split(name, '/');
    if (std::ranges::any_of(parts, [](const auto& part) { return part != "." && is_system_name(part); }))
      return;
    if (parts.front().starts_with("__") && parts.front().ends_with("__")) return;
    const size_t dot = std::min(name.find('.', name.size() - parts.back().size()), name.size());
    if (name.substr(0, dot) != key_) finish_sample();
    key_ = name.substr(0, dot);
    members_.push_back({name, lower_ascii(name.substr(std::min(dot + 1, name.size()))), offset, length});
  }

  void finish_sample() {
    // Of several pictures, the one with the plainest field is the sample: a.jpg, not a.seg.png.
    const Member* picture = nullptr;
    for (const Member& member : members_) {
      if (role_of(member.name) != FileRole::Media) continue;
      if (picture == nullptr || member.field.size() < picture->field.size()) picture = &member;
    }
    for (const Member& member : members_) {
      const FileRole role = role_of(member.name);
      if (role == FileRole::UnsupportedPicture) skip(member, unsupported_reason(member.name));
      if (role == FileRole::Media && &member != picture) {
        skip(member, "it shares its key, the name up to the first dot, with " + picture->name);
      }
    }
    try {
      if (picture != nullptr) collector_.add(describe(*picture));
    } catch (const UnusableFile& error) {
      skip(*picture, error.what());
    }
    count_ += picture != nullptr ? 1 : 0;
    members_.clear();
  }

  uint32_t count() const { return count_; }

 private:
  void skip(const Member& member, const std::string& reason) {
    collector_.skip(defaults_.name + "/" + member.name, reason);
  }

  /// Only text fields are ever read; pickles are not.
  std::optional<std::string> text_field(const std::string& field) const {
    const auto member = std::ranges::find(members_, field, &Member::field);
    if (member == members_.end()) return std::nullopt;
    try {
      const std::string bytes = SliceReader({tar_, member->offset, member->length}).read_all(kLongestCaption);
      DecodedText decoded = decode_text(bytes, collector_.options().text_encoding);
      collector_.findings().legacy_texts += decoded.used_legacy ? 1 : 0;
      return std::move(decoded.text);
    } catch (const UnusableFile& error) {
      throw UnusableFile(cat("its field ", field, ": ", error.what()));
    }
  }

  std::optional<std::string> caption_from_json() const {
    const auto text = text_field("json");
    if (!text) return std::nullopt;
    Json record;
    try {
      record = parse_json(*text, "its field json");
    } catch (const InputError& error) {
      throw UnusableFile(error.what());
    }
    const std::string& column = collector_.options().caption_column;
    for (const std::string& key :
         column.empty() ? std::vector<std::string>{"caption", "text", "prompt"} : std::vector{column}) {
      if (record.contains(key) && record[key].is_string()) return record[key].get<std::string>();
    }
    return std::nullopt;
  }

  Candidate describe(const Member& picture) const {
    std::set<std::string> fields;
    for (const Member& member : members_) {
      if (!fields.insert(member.field).second)
        throw UnusableFile("its sample repeats the field " + member.field);
    }
    if (picture.length > std::numeric_limits<uint32_t>::max()) {
      throw UnusableFile("it is over the limit of 4 GB for a member of a shard");
    }
    Candidate candidate = defaults_;
    candidate.name = picture.name;
    candidate.offset = picture.offset;
    candidate.length = picture.length;
    candidate.member = count_;
    std::optional<std::string> caption = text_field("txt");
    if (!caption) caption = text_field("caption");
    if (!caption) caption = caption_from_json();
    candidate.caption = caption.value_or(defaults_.caption);
    if (const auto label = text_field("cls")) candidate.label = Label::parse(*label);
    return candidate;
  }

  const fs::path& tar_;
  Candidate defaults_;
  Collector& collector_;
  std::string key_;
  std::vector<Member> members_;
  uint32_t count_ = 0;
};

std::optional<int64_t> whole_number(const std::string& digits) {
  const auto number = number_in<int64_t>(digits);
  return number >= 0 ? number : std::nullopt;
}

void expand_braces(const std::string& done, const std::string& rest, std::vector<std::string>& paths) {
  const size_t open = rest.find('{');
  const size_t close = rest.find('}', open);
  if (close == std::string::npos) {
    if (paths.size() == kMostShards) {
      throw InputError(cat("The dataset's path names over ", format_count(kMostShards), " shards."));
    }
    return paths.push_back(done + rest);
  }
  const auto take = [&](const std::string& choice) {
    expand_braces(done + rest.substr(0, open) + choice, rest.substr(close + 1), paths);
  };
  const std::string inside = rest.substr(open + 1, close - open - 1);
  const size_t dots = inside.find("..");
  const auto first = whole_number(inside.substr(0, dots));
  const auto last = dots == std::string::npos ? std::nullopt : whole_number(inside.substr(dots + 2));
  if (first && last && *first <= *last) {
    for (int64_t number = *first; number <= *last; ++number)
      take(zero_padded(number, static_cast<int>(dots)));
  } else if (inside.find(',') != std::string::npos) {
    std::ranges::for_each(split(inside, ','), take);
  } else {
    take("{" + inside + "}");
  }
}

}  // namespace

void scan_shard(const fs::path& path, const Candidate& defaults, Collector& collector) {
  collector.recognise("WebDataset shards");
  fs::path tar;
  try {
    tar = plain_tar(path, collector);
  } catch (const UnusableFile& error) {
    return collector.skip(defaults.name, error.what());
  }
  const ArchiveReader reader(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(reader.get());
  if (archive_read_open_filename(reader.get(), tar.c_str(), kArchiveBlock) != ARCHIVE_OK) {
    return collector.skip(defaults.name, "it is not a tar archive");
  }
  ShardSamples samples(tar, defaults, collector);
  archive_entry* entry = nullptr;
  int status = ARCHIVE_EOF;
  // A warning is about a name outside the locale's character set, whose bytes serve as they are.
  while (!collector.full() && ((status = archive_read_next_header(reader.get(), &entry)) == ARCHIVE_OK ||
                               status == ARCHIVE_WARN)) {
    const char* name = archive_entry_pathname(entry);
    if (name == nullptr || archive_entry_filetype(entry) == AE_IFDIR) continue;
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr) {
      samples.add(name, archive_filter_bytes(reader.get(), 0), archive_entry_size(entry));
    } else if (role_of(name) == FileRole::Media) {
      collector.skip(defaults.name + "/" + name, "it is a link, which a shard cannot follow");
    }
  }
  samples.finish_sample();
  if (status != ARCHIVE_EOF) {
    collector.skip(defaults.name, "it is cut short or damaged after " + counted(samples.count(), "sample"));
  } else if (samples.count() == 0) {
    collector.skip(defaults.name, "it holds no pictures");
  }
}

std::vector<std::string> expand_shard_list(const std::string& pattern) {
  std::vector<std::string> paths;
  for (size_t start = 0; start <= pattern.size();) {
    const size_t end = std::min(pattern.find("::", start), pattern.size());
    expand_braces("", pattern.substr(start, end - start), paths);
    start = end + 2;
  }
  return paths;
}

}  // namespace calotype
