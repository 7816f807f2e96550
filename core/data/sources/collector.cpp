#include "core/data/sources/collector.h"

#include <cmath>

#include "core/base/text.h"
#include "core/data/sources/parallel.h"

namespace calotype {
namespace {

constexpr size_t kCandidatesAtOnce = 2048;

/// A mask may be drawn at another scale, but not in another shape.
void check_mask_shape(Size mask, Size picture) {
  const double expected_height = static_cast<double>(mask.width) * picture.height / picture.width;
  if (std::abs(mask.height - expected_height) > 1 + 0.02 * expected_height) {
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
  std::string refusal;
};

Collector::Collector(int source, const ScanOptions& options, Scan& scan, LabelBook& labels)
    : source_(source),
      options_(options),
      scan_(scan),
      labels_(labels),
      inspector_(options.sources[source], options) {}

uint32_t Collector::add_store(Store store) {
  store.source = source_;
  scan_.index.stores.push_back(std::move(store));
  return scan_.index.stores.size() - 1;
}

void Collector::add(Candidate candidate) {
  if (full()) return;
  pending_.push_back(std::move(candidate));
  const int64_t expected = std::ssize(scan_.index.samples) + std::ssize(pending_);
  if (pending_.size() == kCandidatesAtOnce || expected == options_.max_samples) flush();
}

void Collector::add_decoded(const Candidate& candidate, const MediaFacts& media) {
  flush();
  file_sample(candidate, media, {});
}

void Collector::skip(const std::string& file, const std::string& reason) {
  if (!full()) findings().skipped.push_back({source_, file, reason});
}

bool Collector::full() const {
  return options_.max_samples && std::ssize(scan_.index.samples) >= *options_.max_samples;
}

void Collector::pulse(size_t pending_done) const {
  const auto done = static_cast<int64_t>(scan_.index.samples.size() + pending_done);
  if (options_.progress) options_.progress({"Reading the dataset", done});
}

void Collector::close(bool finished) {
  if (finished) flush();
  inspector_.save(finished && !full());
}

Collector::Examined Collector::examine(const Candidate& candidate, const std::stop_token& stop) {
  const Store& store = scan_.index.stores[candidate.store];
  Examined result;
  std::string part;  // which of the sample's files is being read
  try {
    result.media = inspector_.inspect(store.kind == Store::Kind::Archive
                                          ? FileSlice{store.path, candidate.offset, candidate.length}
                                          : FileSlice{store.path / candidate.name},
                                      stop);
    if (!candidate.caption_file.empty()) {
      part = "its caption " + candidate.caption_file + ": ";
      const SliceReader file({store.path / candidate.caption_file});
      const DecodedText decoded = decode_text(file.read_all(kLongestCaption), options_.text_encoding);
      result.legacy_text = decoded.used_legacy;
      result.caption = tidy_caption(decoded.text, options_.caption_lines);
    }
    if (result.caption.text.empty()) {
      if (candidate.caption.size() > kLongestCaption) {
        throw UnusableFile("its caption is over the limit of " + format_bytes(kLongestCaption));
      }
      result.caption = tidy_caption(candidate.caption, options_.caption_lines);
    }
    if (!candidate.mask_file.empty()) {
      part = "its mask " + candidate.mask_file + ": ";
      const MediaFacts mask = inspector_.inspect({store.path / candidate.mask_file}, stop).front();
      if (mask.frames > 1 || mask.tick != 0) throw UnusableFile("it is not a still picture");
      check_mask_shape(mask.size, result.media.front().size);
      result.mask_content = mask.content;
    }
  } catch (const UnusableFile& error) {
    result.refusal = part + error.what();
  }
  return result;
}

void Collector::file_sample(const Candidate& candidate, const MediaFacts& media, const Examined& examined) {
  if (full()) return;
  scan_.index.add({.media = media,
                   .mask_content = examined.mask_content,
                   .offset = candidate.offset,
                   .length = candidate.length,
                   .member = candidate.member,
                   .store = candidate.store,
                   .label = labels_.enter(candidate.label),
                   .repeats = static_cast<float>(candidate.repeats * source().repeats),
                   .held_out = candidate.held_out || source().held_out},
                  candidate.name, examined.caption.text, candidate.mask_file);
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
