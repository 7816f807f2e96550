#include "core/data/sources/metadata.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace calotype {
namespace {

std::string normal_path(const std::string& path) {
  return fs::path(path).lexically_normal().string();
}

bool leaves_its_folder(const std::string& path) {
  const bool has_drive = path.size() > 2 && path.substr(1, 2) == ":/";
  return path.starts_with('/') || has_drive || path.find("://") != std::string::npos ||
         normal_path(path).starts_with("../");
}

}  // namespace

void apply_row(const TableRow& row, const std::string& folder, Candidate& candidate) {
  if (!row.caption.empty()) {
    candidate.caption = row.caption;
    candidate.caption_file.clear();
  }
  candidate.short_caption = row.short_caption;
  if (!row.label.empty()) candidate.label = Label::parse(row.label);
  if (!row.mask.empty()) candidate.mask_file = normal_path((fs::path(folder) / row.mask).string());
  if (!row.references.empty()) candidate.reference_files.clear();
  for (const std::string& reference : row.references) {
    candidate.reference_files.push_back(normal_path((fs::path(folder) / reference).string()));
  }
}

Metadata::Metadata(const fs::path& root, std::string folder, const std::string& file, Collector& collector)
    : folder_(std::move(folder)), name_(folder_ + file) {
  if (lower_ascii(file).ends_with(".parquet")) {
    throw InputError(
        cat((root / name_).string(), ": Parquet is not read. Save it as metadata.csv or .jsonl."));
  }
  collector.recognise(lower_ascii(file));
  const bool legacy = read_table(root / name_, collector.options(), [&](TableRow row) {
    if (row.file.empty()) return collector.skip(name_, cat("line ", row.line, " names no file"));
    if (leaves_its_folder(row.file) || leaves_its_folder(row.mask) ||
        std::ranges::any_of(row.references, leaves_its_folder)) {
      return collector.skip(row.file, cat("line ", row.line, " of ", name_,
                                          " leads out of the table's folder; "
                                          "write paths relative to it"));
    }
    row.file = folder_ + normal_path(row.file);
    if (!row.mask.empty()) companions_.insert(folder_ + normal_path(row.mask));
    for (const std::string& reference : row.references) companions_.insert(folder_ + normal_path(reference));
    const std::string key = fold_name(row.file);
    // Several rows for one picture are several lines of its caption.
    for (auto [same, end] = by_folded_name_.equal_range(key); same != end; ++same) {
      TableRow& first = entries_[same->second].row;
      if (first.file != row.file) continue;
      if (!row.references.empty() && row.references != first.references) {
        return collector.skip(
            name_, cat("line ", row.line, " gives ", row.file, " other references than line ", first.line,
                       "; to train on both, give the table itself as the dataset's path"));
      }
      if (first.caption != row.caption) first.caption += "\n" + row.caption;
      return;
    }
    by_folded_name_.emplace(key, entries_.size());
    entries_.push_back({std::move(row)});
  });
  collector.findings().legacy_texts += legacy ? 1 : 0;
}

bool Metadata::describe(Candidate& candidate) {
  auto [found, end] = by_folded_name_.equal_range(fold_name(candidate.name));
  if (found == end) return false;
  const auto exact = std::find_if(
      found, end, [&](const auto& match) { return entries_[match.second].row.file == candidate.name; });
  Entry& entry = entries_[(exact != end ? exact : found)->second];
  entry.met = true;
  apply_row(entry.row, folder_, candidate);
  return true;
}

bool Metadata::is_companion(const std::string& name) const {
  return companions_.contains(name);
}

void Metadata::report_missing(Collector& collector) const {
  for (const auto& [row, met] : entries_) {
    if (!met)
      collector.skip(row.file, cat("line ", row.line, " of ", name_, " lists it, but it is not there"));
  }
}

}  // namespace calotype
