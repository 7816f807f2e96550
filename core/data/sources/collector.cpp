#include "core/data/sources/collector.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/data/layout/reference.h"
#include "core/data/sources/parallel.h"

namespace calotype {
namespace {

constexpr size_t kCandidatesAtOnce = 2048;

/// A mask may be drawn at another scale, but not in another shape.
void check_mask_shape(Size mask, Size picture) {
  if (!has_shape_of(mask, picture)) {
    throw UnusableFile(cat("it is ", mask.width, "x", mask.height, ", another shape than the picture's ",
                           picture.width, "x", picture.height));
  }
}

}  // namespace

struct Collector::Examined {
  std::vector<MediaFacts> media;
  Caption caption;
  bool legacy_text = false;
  uint64_t mask_content = 0;
  std::vector<Reference> references;
  std::string refusal;
};

Collector::Collector(int source, const ScanOptions& options, Scan& scan, LabelBook& labels, Task task)
    : source_(source),
      options_(options),
      scan_(scan),
      labels_(labels),
      task_(task),
      inspector_(options.sources[source], options) {}

uint32_t Collector::add_store(Store store) {
  store.source = source_;
  scan_.index.stores.push_back(std::move(store));
  return scan_.index.stores.size() - 1;
}

bool Collector::admits(const Candidate& candidate) {
  if (task_ == Task::SurveyClasses) {
    labels_.enter(candidate.label);
    return false;
  }
  const bool kept = labels_.keeps(candidate.label);
  left_some_out_ = left_some_out_ || !kept;
  return kept;
}

void Collector::add(Candidate candidate) {
  if (full() || !admits(candidate)) return;
  pending_.push_back(std::move(candidate));
  const int64_t expected = std::ssize(scan_.index.samples) + std::ssize(pending_);
  if (pending_.size() == kCandidatesAtOnce || expected == options_.max_samples) flush();
}

void Collector::add_decoded(const Candidate& candidate, const MediaFacts& media) {
  if (!admits(candidate)) return;
  flush();
  file_sample(candidate, media, {});
}

void Collector::skip(const std::string& file, const std::string& reason) {
  if (!full()) findings().skipped.push_back({source_, file, reason});
}

bool Collector::full() const {
  return task_ == Task::Collect && options_.max_samples &&
         std::ssize(scan_.index.samples) >= *options_.max_samples;
}

void Collector::pulse(size_t pending_done) const {
  const auto done = static_cast<int64_t>(scan_.index.samples.size() + pending_done);
  if (options_.progress) options_.progress({"Reading the dataset", done});
}

void Collector::close(bool finished) {
  if (finished) flush();
  inspector_.save(finished && !full() && !left_some_out_);
}

MediaFacts Collector::inspect_still(const fs::path& path, const std::stop_token& stop) {
  const MediaFacts media = inspector_.inspect({path}, stop).front();
  if (media.frames > 1 || media.tick != 0 || media.is_window())
    throw UnusableFile("it is not a still picture");
  return media;
}

Collector::Examined Collector::examine(const Candidate& candidate, const std::stop_token& stop) {
  const Store& store = scan_.index.stores[candidate.store];
  Examined result;
  std::string part;  // which of the sample's files is being read
  try {
    result.media = inspector_.inspect(store.kind == Store::Kind::Archive
                                          ? FileSlice{store.path, candidate.offset, candidate.length}
                                          : FileSlice{store.path / candidate.name},
                                      stop, candidate.range);
    if (const MediaFacts& media = result.media.front();
        media.is_window() && media.window_length < options_.min_frames) {
      throw UnusableFile(cat("it gives ", counted(media.window_length, "frame"), ", and data.min_frames is ",
                             options_.min_frames));
    }
    if (!candidate.caption_file.empty()) {
      part = "its caption " + candidate.caption_file + ": ";
      const SliceReader file({store.path / candidate.caption_file});
      const DecodedText decoded = decode_text(file.read_all(kLongestCaption), options_.text_encoding);
      result.legacy_text = decoded.used_legacy;
      result.caption = tidy_caption(decoded.text, options_.caption_lines);
    }
    if (result.caption.text.empty()) {
      if (std::max({candidate.caption.size(), candidate.short_caption.size(),
                    candidate.caption_suffix.size()}) > kLongestCaption) {
        throw UnusableFile("its caption is over the limit of " + format_bytes(kLongestCaption));
      }
      result.caption = candidate.has_alternatives ? Caption{candidate.caption}
                                                  : tidy_caption(candidate.caption, options_.caption_lines);
    }
    if (!candidate.mask_file.empty()) {
      part = "its mask " + candidate.mask_file + ": ";
      const MediaFacts mask = inspect_still(store.path / candidate.mask_file, stop);
      check_mask_shape(mask.size, result.media.front().size);
      result.mask_content = mask.content;
    }
    for (const std::string& file : candidate.reference_files) {
      part = "its reference " + file + ": ";
      const MediaFacts media = inspect_still(store.path / file, stop);
      const std::string problem = reference_problem(media.size, 0);
      if (!problem.empty() && !has_shape_of(media.size, result.media.front().size))
        throw UnusableFile(problem);
      result.references.push_back({media, file});
    }
  } catch (const UnusableFile& error) {
    result.refusal = part + error.what();
  }
  return result;
}

void Collector::file_sample(const Candidate& candidate, const MediaFacts& media, const Examined& examined) {
  if (full()) return;
  const auto on_one_line = [](const std::string& text) {
    return text.empty() ? text : tidy_caption(text, CaptionLines::Join).text;
  };
  const std::string short_caption = options_.short_captions ? on_one_line(candidate.short_caption) : "";
  const std::string suffix =
      on_one_line(source().caption_suffix.empty() ? candidate.caption_suffix : source().caption_suffix);
  scan_.index.add({.media = media,
                   .mask_content = examined.mask_content,
                   .offset = candidate.offset,
                   .length = candidate.length,
                   .member = candidate.member,
                   .store = candidate.store,
                   .label = labels_.enter(candidate.label),
                   .repeats = static_cast<float>(candidate.repeats * source().repeats),
                   .held_out = candidate.held_out || source().held_out},
                  {candidate.name, examined.caption.text, candidate.mask_file, short_caption, suffix},
                  examined.references);
}

void Collector::flush() {
  if (pending_.empty()) return;
  std::vector<Examined> results(pending_.size());
  parallel_for(
      pending_.size(), options_.threads,
      [&](size_t at, const std::stop_token& stop) { results[at] = examine(pending_[at], stop); },
      [&](size_t done) { pulse(done); });
  for (size_t at = 0; at < pending_.size(); ++at) {
    const Candidate& candidate = pending_[at];
    const Examined& result = results[at];
    if (!result.refusal.empty()) {
      const std::string& archive = scan_.index.stores[candidate.store].name;
      skip(archive.empty() ? candidate.name : archive + "/" + candidate.name, result.refusal);
      continue;
    }
    findings().legacy_texts += result.legacy_text ? 1 : 0;
    findings().several_line_captions += result.caption.had_several_lines ? 1 : 0;
    for (const MediaFacts& media : result.media) file_sample(candidate, media, result);
  }
  pending_.clear();
}

}  // namespace calotype
