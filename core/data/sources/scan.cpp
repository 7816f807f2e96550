#include "core/data/sources/scan.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/data/sources/folder_source.h"
#include "core/data/sources/idx_source.h"
#include "core/data/sources/listing.h"
#include "core/data/sources/record_source.h"
#include "core/data/sources/shard_source.h"

namespace calotype {
namespace {

[[noreturn]] void refuse_missing(const fs::path& path, const char* what) {
  const Listing beside(path.parent_path());
  std::vector<std::string> names = beside.folders;
  names.insert(names.end(), beside.files.begin(), beside.files.end());
  const auto near = closest_match(path.filename().native(), names);
  throw InputError(cat(what, " ", path.string(), " does not exist.",
                       near ? cat(" Did you mean ", (path.parent_path() / *near).string(), "?") : ""));
}

void scan_shard_list(const fs::path& pattern, Collector& collector) {
  std::vector<fs::path> shards;
  for (const std::string& listed : expand_shard_list(pattern.string())) {
    // A config anchors the list as one path, so later entries that are relative start beside the first.
    shards.push_back(shards.empty() ? fs::path(listed) : resolve_path(listed, shards.front().parent_path()));
    if (!fs::exists(shards.back())) refuse_missing(shards.back(), "The dataset");
  }
  for (const fs::path& shard : shards) {
    if (!collector.full())
      scan_shard(shard, {.name = shard.lexically_relative(shards[0].parent_path())}, collector);
  }
}

void scan_source(Collector& collector) {
  const auto& [path, masks, repeats, held_out, references, caption_suffix] = collector.source();
  if (!masks.empty() && !fs::is_directory(masks)) refuse_missing(masks, "The folder of masks");
  for (const fs::path& folder : references) {
    if (!fs::is_directory(folder)) refuse_missing(folder, "The folder of references");
  }
  std::error_code unreadable;
  const fs::file_status status = fs::status(path, unreadable);
  if (unreadable == std::errc::permission_denied) {
    throw InputError(cat("cannot read ", path.string(), ": ", unreadable.message()));
  }
  if (!fs::exists(status)) return scan_shard_list(path, collector);
  if (const auto pictures = find_idx_pictures(path)) {
    for (const std::string& name : Listing(path).files) {
      if (role_of(name) == FileRole::Media) collector.skip(name, "its folder is read as an IDX dataset");
    }
    return scan_idx(*pictures, collector);
  }
  if (fs::is_directory(status) && is_record_folder(path)) return scan_record_folder(path, collector);
  if (fs::is_directory(status)) return scan_folder(path, collector);

  const std::string name = path.filename().string();
  const std::string extension = extension_of(name);
  if (role_of(name) == FileRole::Shard) return scan_shard(path, {.name = name}, collector);
  if (role_of(name) == FileRole::Media) return scan_single_file(path, collector);
  for (const char* list : {"jsonl", "ndjson", "json", "csv", "tsv"}) {
    if (extension == list) return scan_list(path, collector);
  }
  throw InputError(cat(path.string(),
                       " is not a kind of dataset that is read. Give a folder of pictures, a "
                       ".jsonl or .csv list, .tar shards or an IDX file.",
                       extension == "zip" ? " Unpack the archive first." : ""));
}

[[noreturn]] void refuse_empty(int source, const fs::path& path, const ScanFindings& findings) {
  std::string message = cat(path.string(), " has no usable pictures.");
  int64_t skipped = 0;
  for (const SkippedFile& file : findings.skipped) {
    if (file.source == source && ++skipped <= 5)
      message += printable(cat(file.file, ": ", file.reason)).insert(0, "\n  ");
  }
  if (skipped > 5) message += cat("\n  and ", counted(skipped - 5, "more file"));
  if (skipped == 0) message += " Give a folder with PNG, JPEG, WebP or other pictures in it or below it.";
  throw InputError(message);
}

/// Chooses by content, so that copies of a picture and frames of a clip fall on one side, and neither the
/// seed nor renaming changes the choice.
void hold_out(double fraction, std::vector<Sample>& samples) {
  const auto lot = [](const Sample& sample) { return hash_number(sample.media.content, 0); };
  std::vector<uint64_t> lots;
  for (const Sample& sample : samples) {
    if (!sample.held_out) lots.push_back(lot(sample));
  }
  if (fraction == 0 || lots.empty()) return;
  const int64_t count = std::max<int64_t>(1, std::llround(fraction * static_cast<double>(lots.size())));
  const auto last = lots.begin() + count - 1;
  std::ranges::nth_element(lots, last);
  for (Sample& sample : samples) sample.held_out = sample.held_out || lot(sample) <= *last;
}

/// A class's name and number depend on all the others, so every label is read before any sample is chosen.
void survey_classes(const ScanOptions& options, LabelBook& labels) {
  for (int source = 0; source < std::ssize(options.sources); ++source) {
    Scan discarded;
    discarded.findings.kinds.resize(options.sources.size());
    Collector collector(source, options, discarded, labels, Collector::Task::SurveyClasses);
    scan_source(collector);
  }
  labels.choose_classes(options);
}

[[noreturn]] void refuse_chosen_classes(const ScanOptions& options) {
  throw InputError(options.only_classes.empty()
                       ? "data.without_classes leaves no usable picture. Leave out fewer classes."
                       : "data.only_classes leaves no usable picture. Name a class that has some, and that "
                         "data.without_classes does not.");
}

}  // namespace

Scan scan_sources(const ScanOptions& options) {
  if (!is_known_encoding(options.text_encoding)) {
    throw InputError(
        cat("data.text_encoding is '", printable(options.text_encoding),
            "', which is no encoding. Use a name from `iconv -l`, such as shift_jis or gb18030."));
  }
  Scan scan;
  LabelBook labels;
  if (!options.only_classes.empty() || !options.without_classes.empty()) survey_classes(options, labels);
  scan.findings.kinds.resize(options.sources.size());
  for (int source = 0; source < std::ssize(options.sources); ++source) {
    const fs::path& path = options.sources[source].path;
    const size_t before = scan.index.samples.size();
    Collector collector(source, options, scan, labels);
    if (collector.full()) break;
    try {
      scan_source(collector);
      collector.close(true);
    } catch (...) {
      collector.close(false);
      throw;
    }
    if (scan.index.samples.size() == before && !collector.left_some_out())
      refuse_empty(source, path, scan.findings);
  }
  if (scan.index.samples.empty()) refuse_chosen_classes(options);
  scan.index.class_captions = options.class_captions;
  if (options.windows) scan.index.frame_rate = options.windows->rate;
  labels.finish(scan.index, options.class_names);
  hold_out(options.validation_fraction, scan.index.samples);
  if (std::ranges::all_of(scan.index.samples, &Sample::held_out)) {
    throw InputError(
        "Every sample is held out for validation, which leaves none to train on. Add pictures, or "
        "lower data.validation_fraction.");
  }
  std::ranges::stable_sort(scan.findings.skipped, {},
                           [](const SkippedFile& skipped) { return std::tie(skipped.source, skipped.file); });
  scan.index.shrink_to_fit();
  malloc_trim(0);  // listings and tables took several times the index, and the allocator would keep it
  return scan;
}

}  // namespace calotype
