#include "core/data/sources/record_source.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/sources/listing.h"
#include "core/data/sources/table.h"

namespace calotype {
namespace {

bool holds_samples(const Listing& listing) {
  return std::ranges::any_of(listing.files, [](const std::string& name) {
    const FileRole role = role_of(name);
    return role == FileRole::Media || role == FileRole::Shard;
  });
}

/// Relative to `root`. None if it is another kind of folder.
std::vector<fs::path> record_files(const fs::path& root) {
  const Listing top(root);
  if (holds_samples(top)) return {};
  std::vector<fs::path> files;
  for (const std::string& folder : top.folders) {
    const Listing inner(root / folder);
    if (!inner.folders.empty() || holds_samples(inner)) return {};
    for (const std::string& name : inner.files) {
      if (extension_of(name) == "jsonl") files.push_back(fs::path(folder) / name);
    }
  }
  return files;
}

/// On one line. Empty if it is absent or no text.
std::string record_text(const Json& record, const std::string& key) {
  const auto found = record.find(key);
  if (found == record.end() || !found->is_string()) return "";
  return tidy_caption(found->get_ref<const std::string&>(), CaptionLines::Join).text;
}

/// Alternatives, a line each.
std::string record_captions(const Json& record, const std::string& column) {
  if (!column.empty()) return record_text(record, column);
  std::vector<std::string> captions;
  const auto take = [&](const Json& owner, const char* key) {
    if (std::string text = record_text(owner, key); !text.empty()) captions.push_back(std::move(text));
  };
  for (const char* key : {"long_caption", "tarsier2_caption", "MiniCPM_V_2_6_caption"}) take(record, key);
  if (captions.empty() && record.contains("caption")) {
    take(record, "caption");
    for (const Json& entry : record["caption"]) take(entry, "content");
  }
  if (captions.empty()) take(record, "text");
  return join(captions, "\n");
}

TimeRange record_range(const Json& record) {
  const auto number = [&](const char* key) {
    return record.contains(key) && record[key].is_number() ? record[key].get<double>() : -1;
  };
  if (!record.contains("begin_frame_id") && !record.contains("end_frame_id")) return {};
  const double first = number("begin_frame_id");
  const double end = number("end_frame_id");
  const double rate = number("fps");
  if (first < 0 || end <= first || rate <= 0)
    throw InputError("it needs begin_frame_id from 0, a larger end_frame_id and fps above 0");
  return {first / rate, end / rate};
}

/// `folder` is the record's own, relative to `root`. Throws InputError.
Candidate record_candidate(const Json& record, const fs::path& root, const fs::path& folder,
                           const ScanOptions& options) {
  const bool is_clip = record.contains("video_path");
  const Json named =
      record.is_object() ? record.value(is_clip ? "video_path" : "image_path", Json()) : Json();
  if (!named.is_string()) throw InputError("it has neither image_path nor video_path");
  const fs::path file = (root / folder / named.get<std::string>()).lexically_normal();
  return {.name = named.get<std::string>().starts_with('/') ? file : file.lexically_relative(root),
          .caption = record_captions(record, options.caption_column),
          .has_alternatives = true,
          .short_caption = record_text(record, "text"),
          .caption_suffix = is_clip ? record_text(record, "quality_prompt") : "",
          .range = is_clip ? record_range(record) : TimeRange()};
}

}  // namespace

bool is_record_folder(const fs::path& root) {
  return !record_files(root).empty();
}

void scan_record_folder(const fs::path& root, Collector& collector) {
  const uint32_t store = collector.add_store({.path = root});
  collector.recognise("folders of records");
  std::unordered_map<uint64_t, uint32_t> mentions;
  for (const fs::path& file : record_files(root)) {
    if (collector.full()) return;
    DecodedText decoded;
    try {
      decoded =
          decode_text(SliceReader({root / file}).read_all(kLargestTable), collector.options().text_encoding);
    } catch (const UnusableFile& error) {
      collector.skip(file, error.what());
    }
    collector.findings().legacy_texts += decoded.used_legacy ? 1 : 0;
    int64_t line = 0;
    for (const std::string& text : split(decoded.text, '\n')) {
      ++line;
      if (trim(text).empty()) continue;
      Candidate candidate;
      try {
        candidate =
            record_candidate(parse_python_json(text, "it"), root, file.parent_path(), collector.options());
      } catch (const InputError& error) {
        collector.skip(file, cat("line ", line, ": ", error.what()));
        continue;
      }
      candidate.store = store;
      candidate.member = mentions[hash_bytes(candidate.name)]++;
      collector.add(std::move(candidate));
    }
  }
}

}  // namespace calotype
