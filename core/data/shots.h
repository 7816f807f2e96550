#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/views.h"

// A sample's picture and caption as training sees them, before any tensor is made.
namespace calotype {

/// A view with its augmentation decided.
struct Shot {
  View view = 0;
  double crop = 0.5;  ///< see Framing::window
  bool mirrored = false;
  int reference = -1;    ///< from 0, that reference of the sample stands in place of its picture
  bool opening = false;  ///< all frames but the first are blank: see opening_clip
};

struct ShotImages {
  Image colour;
  std::optional<Image> mask;  ///< of the same size; unset for all white
};

bool has_mask(const Dataset& dataset, const Sample& sample);

/// The shots of the references that go with a shot of a picture. One of the picture's shape shares its size,
/// crop and mirroring; any other is prepared as prepare_reference does, within the resolution's area.
std::vector<Shot> reference_shots(const Views& views, const Shot& shot);

/// The opening that goes with a shot. One of a single frame is its own.
Shot opening_shot(const Views& views, Shot shot);

/// Why the model cannot take this shot of a reference, which the scan could not know. Usually empty.
std::string shot_problem(const Views& views, const Shot& shot);

Framing shot_framing(const Views& views, const Shot& shot);

/// Of a window, the first frame. Throws UnusableFile if a file is gone or has changed, or there is a
/// shot_problem.
ShotImages render_shot(const Views& views, const Shot& shot, int channels);

/// Every frame, each framed alike as soon as it is decoded. Of an opening, only the first. Throws likewise.
std::vector<Image> render_frames(const Views& views, const Shot& shot, int channels);

/// The same crop and mirroring, resized from the file so that a token spans `pixels_per_token` each way.
Image render_shot_at(const Views& views, const Shot& shot, int pixels_per_token);

/// Covers the sample's content and all that render_shot does to its colours, but not its name or place.
uint64_t shot_key(const Views& views, const Shot& shot);

/// The caption that a sample has without augmentation, with the trigger word.
std::string first_caption(const Dataset& dataset, int64_t sample);

/// Puts the word in place of every `[trigger]`; a caption with neither starts with it.
std::string with_trigger_word(std::string caption, const std::string& word);

}  // namespace calotype
