#include "core/data/shots.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/base/hash.h"
#include "core/base/text.h"
#include "core/data/captions.h"
#include "core/data/layout/reference.h"
#include "core/data/sources/sample_reader.h"

namespace calotype {
namespace {

/// Raise it when a change to decoding or resizing would give other pixels.
constexpr uint64_t kRenderingVersion = 1;

Colour background_of(const DataConfig& config) {
  Colour colour{};
  std::ranges::copy(config.background, colour.begin());
  return colour;
}

bool has_word(const std::string& text, const std::string& word) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if ((at == 0 || !is_letter(at - 1)) && !is_letter(at + word.size())) return true;
  }
  return false;
}

const Sample& sample_in(const Views& views, const Shot& shot) {
  return views.dataset().sample(views.sample_of(shot.view));
}

const Reference& reference_in(const Views& views, const Shot& shot) {
  return views.dataset().index().references(sample_in(views, shot))[shot.reference];
}

bool is_framed_alone(const Views& views, const Shot& shot) {
  return shot.reference >= 0 &&
         !has_shape_of(reference_in(views, shot).media.size, sample_in(views, shot).media.size);
}

Image frame_shot(const Image& image, const Framing& framing, const Shot& shot) {
  Image framed = apply_framing(image, framing, shot.crop);
  return shot.mirrored ? mirror(framed) : framed;
}

}  // namespace

bool has_mask(const Dataset& dataset, const Sample& sample) {
  return sample.mask_content != 0 || (dataset.config().alpha_mask && sample.media.has_alpha);
}

std::vector<Shot> reference_shots(const Views& views, const Shot& shot) {
  std::vector<Shot> shots(views.dataset().index().references(sample_in(views, shot)).size(), shot);
  for (int at = 0; at < std::ssize(shots); ++at) {
    shots[at].reference = at;
    if (is_framed_alone(views, shots[at])) shots[at] = {.view = shot.view, .reference = at};
  }
  return shots;
}

Shot opening_shot(const Views& views, Shot shot) {
  shot.opening = views.frames(shot.view) > 1;
  return shot;
}

std::string shot_problem(const Views& views, const Shot& shot) {
  if (!is_framed_alone(views, shot)) return "";
  const Reference& reference = reference_in(views, shot);
  const std::string problem = reference_problem(reference.media.size, views.unit());
  return problem.empty() ? "" : cat("its reference ", reference.file, ": ", problem);
}

Framing shot_framing(const Views& views, const Shot& shot) {
  if (!is_framed_alone(views, shot)) return views.framing(shot.view);
  const int64_t resolution = views.dataset().config().resolution;
  return reference_framing(reference_in(views, shot).media.size, views.unit(), resolution * resolution);
}

ShotImages render_shot(const Views& views, const Shot& shot, int channels) {
  const Dataset& dataset = views.dataset();
  const Sample& sample = sample_in(views, shot);
  const Framing framing = shot_framing(views, shot);
  const auto frame = [&](const Image& image) { return frame_shot(image, framing, shot); };
  const DecodeOptions decoding = {background_of(dataset.config()), framing.resized};
  if (shot.reference >= 0) {
    if (const std::string problem = shot_problem(views, shot); !problem.empty()) throw UnusableFile(problem);
    return {with_channels(
        frame(read_reference_of(dataset.index(), sample, reference_in(views, shot), decoding)), channels)};
  }
  const Picture picture = read_picture(dataset.index(), sample, decoding);
  ShotImages images = {with_channels(frame(picture.colour), channels)};
  if (const auto mask = read_mask(dataset.index(), sample, framing.resized)) {
    images.mask = frame(*mask);
  } else if (dataset.config().alpha_mask && picture.alpha) {
    images.mask = frame(*picture.alpha);
  }
  return images;
}

std::vector<Image> render_frames(const Views& views, const Shot& shot, int channels) {
  if (shot.reference >= 0 || shot.opening || views.frames(shot.view) == 1)
    return {render_shot(views, shot, channels).colour};
  const Framing framing = views.framing(shot.view);
  std::vector<Image> frames;
  read_window(views.dataset().index(), sample_in(views, shot), background_of(views.dataset().config()),
              [&](const Picture& picture, int64_t count) {
                frames.insert(frames.end(), count,
                              with_channels(frame_shot(picture.colour, framing, shot), channels));
              });
  return frames;
}

Image render_shot_at(const Views& views, const Shot& shot, int pixels_per_token) {
  const Dataset& dataset = views.dataset();
  Framing framing = views.framing(shot.view);
  for (int* side :
       {&framing.resized.width, &framing.resized.height, &framing.target.width, &framing.target.height}) {
    *side = (*side * pixels_per_token + views.unit() / 2) / views.unit();
  }
  const Picture picture = read_picture(dataset.index(), dataset.sample(views.sample_of(shot.view)),
                                       {background_of(dataset.config()), framing.resized});
  return frame_shot(picture.colour, framing, shot);
}

uint64_t shot_key(const Views& views, const Shot& shot) {
  const MediaFacts& media =
      shot.reference < 0 ? sample_in(views, shot).media : reference_in(views, shot).media;
  const Framing framing = shot_framing(views, shot);
  const Window window = framing.window(shot.crop);
  const Colour background = media.has_alpha ? background_of(views.dataset().config()) : Colour{};
  const auto facts = std::to_array<int64_t>({media.tick, media.size.width, framing.resized.width,
                                             framing.resized.height, framing.halves_first, window.left,
                                             window.top, window.size.width, window.size.height, shot.mirrored,
                                             background[0], background[1], background[2]});
  uint64_t key = hash_bytes({reinterpret_cast<const char*>(facts.data()), sizeof facts},
                            hash_number(media.content, kRenderingVersion));
  key = views.dataset().index().with_window(media, key);
  if (shot.opening) key = hash_bytes("opening", key);
  return framing.filter == Filter::Bicubic ? key : hash_number(static_cast<uint64_t>(framing.filter), key);
}

std::string first_caption(const Dataset& dataset, int64_t sample) {
  return whole_captions(dataset, dataset.sample(sample)).front();
}

std::string with_trigger_word(std::string caption, const std::string& word) {
  constexpr std::string_view kPlaceholder = "[trigger]";
  if (word.empty()) return caption;
  for (size_t at = caption.find(kPlaceholder); at != std::string::npos;
       at = caption.find(kPlaceholder, at + word.size())) {
    caption.replace(at, kPlaceholder.size(), word);
  }
  if (has_word(caption, word)) return caption;
  return caption.empty() ? word : word + ", " + caption;
}

}  // namespace calotype
