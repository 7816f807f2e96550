#include "core/data/browse/thumbnails.h"

#include <algorithm>
#include <cmath>

#include "core/data/sources/sample_reader.h"

namespace calotype {
namespace {

constexpr int kReferenceSide = 128;
/// Of all the frames of a clip together.
constexpr double kMostClipPixels = 8e6;

int scaled_length(int length, double factor) {
  return std::max(1, static_cast<int>(std::lround(length * factor)));
}

Size scaled_size(Size size, double factor) {
  return {scaled_length(size.width, factor), scaled_length(size.height, factor)};
}

double factor_to_fit(Size size, int side) {
  return std::min(1.0, static_cast<double>(side) / std::max(size.width, size.height));
}

Colour colour_behind(const Dataset& dataset) {
  Colour colour{};
  std::ranges::copy(dataset.config().background, colour.begin());
  return colour;
}

ShotImages render_framed(const Dataset& dataset, const Sample& sample, const Framing& framing, int channels) {
  const auto frame = [&](const Image& image) { return apply_framing(image, framing, Shot{}.crop); };
  const Picture picture = read_picture(dataset.index(), sample, {colour_behind(dataset), framing.resized});
  ShotImages images = {with_channels(frame(picture.colour), channels)};
  if (const auto mask = read_mask(dataset.index(), sample, framing.resized)) {
    images.mask = frame(*mask);
  } else if (dataset.config().alpha_mask && picture.alpha) {
    images.mask = frame(*picture.alpha);
  }
  return images;
}

}  // namespace

ShotImages render_thumbnail(const Views& views, View view, int channels, int side) {
  Framing framing = views.framing(view);
  const double factor = factor_to_fit(framing.target, side);
  if (factor == 1) return render_shot(views, {view}, channels);
  framing.resized = scaled_size(framing.resized, factor);
  framing.target = scaled_size(framing.target, factor);
  return render_framed(views.dataset(), views.dataset().sample(views.sample_of(view)), framing, channels);
}

Uncropped render_uncropped(const Views& views, View view, int channels, int side) {
  const Dataset& dataset = views.dataset();
  const Sample& sample = dataset.sample(views.sample_of(view));
  const int64_t frames = views.frames(view);
  const double affordable =
      std::sqrt(kMostClipPixels / static_cast<double>(frames * sample.media.size.area()));
  const Size size =
      scaled_size(sample.media.size, std::min(affordable, factor_to_fit(sample.media.size, side)));
  const Framing whole = {size, size};

  ShotImages first = render_framed(dataset, sample, whole, channels);
  Uncropped result = {.mask = std::move(first.mask)};
  if (frames == 1) {
    result.frames.push_back(std::move(first.colour));
  } else {
    read_window(dataset.index(), sample, colour_behind(dataset), [&](const Picture& picture, int64_t count) {
      result.frames.insert(result.frames.end(), count,
                           with_channels(apply_framing(picture.colour, whole, 0), channels));
    });
  }
  for (const Shot& shot : reference_shots(views, {view})) {
    if (!shot_problem(views, shot).empty()) continue;  // data_warnings tells of it
    const Image image = render_shot(views, shot, channels).colour;
    result.references.push_back(resize(
        image, scaled_size(size_of(image), factor_to_fit(size_of(image), kReferenceSide)), Filter::Bicubic));
  }
  return result;
}

Window crop_in_original(const Views& views, View view) {
  const Size original = views.dataset().sample(views.sample_of(view)).media.size;
  const Framing framing = views.framing(view);
  const Window kept = framing.window(Shot{}.crop);
  const double across = static_cast<double>(original.width) / framing.resized.width;
  const double down = static_cast<double>(original.height) / framing.resized.height;
  return {static_cast<int>(kept.left * across),
          static_cast<int>(kept.top * down),
          {scaled_length(kept.size.width, across), scaled_length(kept.size.height, down)}};
}

}  // namespace calotype
