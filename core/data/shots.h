#pragma once

#include <optional>
#include <string>

#include "core/data/views.h"

// A sample's picture and caption as training sees them, before any tensor is made.
namespace calotype {

/// A view with its augmentation decided.
struct Shot {
  View view = 0;
  double crop = 0.5;  ///< see Framing::window
  bool mirrored = false;
};

struct ShotImages {
  Image colour;
  std::optional<Image> mask;  ///< of the same size; unset for all white
};

bool has_mask(const Dataset& dataset, const Sample& sample);

/// Throws UnusableFile if a file is gone or has changed.
ShotImages render_shot(const Views& views, const Shot& shot, int channels);

/// The same crop and mirroring, resized from the file so that a token spans `pixels_per_token` each way.
Image render_shot_at(const Views& views, const Shot& shot, int pixels_per_token);

/// Covers the sample's content and all that render_shot does to its colours, but not its name or place.
uint64_t shot_key(const Views& views, const Shot& shot);

/// Puts the word in place of every `[trigger]`; a caption with neither starts with it.
std::string with_trigger_word(std::string caption, const std::string& word);

}  // namespace calotype
