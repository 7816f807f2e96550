#include "core/data/sources/sample_index.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/sources/labels.h"

namespace calotype {

void SampleIndex::add(Sample sample, const SampleTexts& texts, std::span<const Reference> references) {
  sample.texts = pool_.size();
  for (const std::string_view text :
       {texts.name, texts.caption, texts.mask, texts.short_caption, texts.caption_suffix})
    pool_.append(text).push_back('\0');
  for (const Reference& reference : references)
    references_.push_back({reference.media, reference.file, sample.texts});
  samples.push_back(sample);
}

void SampleIndex::shrink_to_fit() {
  samples.shrink_to_fit();
  pool_.shrink_to_fit();
  references_.shrink_to_fit();
}

std::string_view SampleIndex::text(const Sample& sample, int which) const {
  std::string_view text = &pool_[sample.texts];
  for (; which > 0; --which) text = text.data() + text.size() + 1;
  return text;
}

std::string SampleIndex::name(const Sample& sample) const {
  const Store& store = stores[sample.store];
  if (store.kind == Store::Kind::Idx) return cat(store.name, "#", sample.member);
  if (store.kind == Store::Kind::Archive) return cat(store.name, "/", text(sample, 0));
  return std::string(text(sample, 0));
}

uint64_t SampleIndex::id(const Sample& sample) const {
  const Store& store = stores[sample.store];
  const uint64_t place = hash_bytes(text(sample, 0), hash_bytes(store.name, store.source));
  return with_window(sample.media, hash_number(sample.media.frame, hash_number(sample.member, place)));
}

uint64_t SampleIndex::with_window(const MediaFacts& media, uint64_t hash) const {
  if (!media.is_window()) return hash;
  return hash_number(
      media.tick, hash_number(media.window_length, hash_number(std::bit_cast<uint64_t>(frame_rate), hash)));
}

std::string_view SampleIndex::caption(const Sample& sample) const {
  const std::string_view own = text(sample, 1);
  if (!own.empty() || !class_captions || sample.label < 0) return own;
  const std::string_view class_name = class_names[sample.label];
  return class_name == kUnlabelledClass ? own : class_name;
}

FileSlice SampleIndex::file(const Sample& sample) const {
  const Store& store = stores[sample.store];
  if (store.kind == Store::Kind::Folder) return {store.path / text(sample, 0)};
  return {store.path, sample.offset, sample.length};
}

fs::path SampleIndex::mask_file(const Sample& sample) const {
  return stores[sample.store].path / text(sample, 2);
}

std::span<const Reference> SampleIndex::references(const Sample& sample) const {
  const auto found = std::ranges::equal_range(references_, sample.texts, {}, &Reference::owner);
  return {found.begin(), found.end()};
}

fs::path SampleIndex::reference_file(const Sample& sample, const Reference& reference) const {
  return stores[sample.store].path / reference.file;
}

uint64_t SampleIndex::fingerprint() const {
  uint64_t hash = 0;
  for (const Sample& sample : samples) {
    const std::array<uint64_t, 6> facts = {sample.media.content,
                                           static_cast<uint64_t>(sample.media.tick),
                                           sample.mask_content,
                                           static_cast<uint64_t>(sample.label),
                                           std::bit_cast<uint32_t>(sample.repeats),
                                           sample.held_out ? 1U : 0U};
    hash = hash_bytes({reinterpret_cast<const char*>(facts.data()), sizeof facts}, hash);
    hash = hash_bytes(caption(sample), with_window(sample.media, hash));
    if (!short_caption(sample).empty() || !caption_suffix(sample).empty())
      hash = hash_bytes(cat(short_caption(sample), "\n", caption_suffix(sample)), hash);
    for (const Reference& reference : references(sample)) hash = hash_number(reference.media.content, hash);
  }
  return hash;
}

uint64_t SampleIndex::memory_bytes() const {
  uint64_t bytes = samples.capacity() * sizeof(Sample) + pool_.capacity();
  for (const Store& store : stores) bytes += store.array ? store.array->values.size() : 0;
  for (const Reference& reference : references_) bytes += sizeof reference + reference.file.size();
  return bytes;
}

}  // namespace calotype
