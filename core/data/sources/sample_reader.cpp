#include "core/data/sources/sample_reader.h"

#include <array>

#include "core/base/text.h"

namespace calotype {
namespace {

void expect_unchanged(bool unchanged) {
  if (!unchanged) throw UnusableFile("it changed after the run started");
}

void expect_same_clip(const SliceReader& file, const MediaFacts& facts) {
  expect_unchanged(file.stamp() == facts.stamp || file.hash() == facts.content);
}

void read_window_start(const SampleIndex& index, const Sample& sample, int64_t length, Colour background,
                       const TakeFrames& take) {
  const SliceReader file(index.file(sample));
  expect_same_clip(file, sample.media);
  decode_window(file, index.frame_rate, {sample.media.tick, length}, background, take);
}

Picture read_media(const FileSlice& slice, const MediaFacts& facts, const DecodeOptions& options) {
  const SliceReader file(slice);
  if (facts.is_frame || sniff_picture(file.read(0, kSignatureBytes)) == PictureFormat::Bmp) {
    expect_same_clip(file, facts);
    return decode_frames(file, std::array{facts.tick}, options.background).front();
  }
  const std::string bytes = file.read_all(kLargestPictureFile);
  expect_unchanged(hash_content(bytes) == facts.content);
  return decode_picture(bytes, options);
}

}  // namespace

Picture read_picture(const SampleIndex& index, const Sample& sample, const DecodeOptions& options) {
  if (sample.media.is_window()) {
    Picture first;
    read_window_start(index, sample, 1, options.background,
                      [&](Picture picture, int64_t) { first = std::move(picture); });
    return first;
  }
  const auto& array = index.stores[sample.store].array;
  if (!array) return read_media(index.file(sample), sample.media, options);
  const Size size = sample.media.size;
  const int64_t length = std::ssize(array->values) / array->shape[0];
  const auto first = array->values.begin() + sample.member * length;
  return {{size.width, size.height, static_cast<int>(length / size.area()), {first, first + length}}};
}

void read_window(const SampleIndex& index, const Sample& sample, Colour background, const TakeFrames& take) {
  read_window_start(index, sample, sample.media.window_length, background, take);
}

std::optional<Image> read_mask(const SampleIndex& index, const Sample& sample, std::optional<Size> wanted) {
  if (sample.mask_content == 0) return std::nullopt;
  const fs::path path = index.mask_file(sample);
  try {
    const Picture mask = read_media({path}, {.content = sample.mask_content}, {{0, 0, 0}, wanted});
    return take_channels(mask.colour, 0, 1);
  } catch (const UnusableFile& error) {
    throw UnusableFile(cat("its mask ", path.filename().string(), ": ", error.what()));
  }
}

Image read_reference_of(const SampleIndex& index, const Sample& sample, const Reference& reference,
                        const DecodeOptions& options) {
  try {
    return read_media({index.reference_file(sample, reference)}, reference.media, options).colour;
  } catch (const UnusableFile& error) {
    throw UnusableFile(cat("its reference ", reference.file, ": ", error.what()));
  }
}

}  // namespace calotype
