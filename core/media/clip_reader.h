#pragma once

#include <cstdint>
#include <memory>

#include "core/media/picture.h"

struct AVFrame;

namespace calotype {

/// Keeps FFmpeg from printing.
void silence_ffmpeg();

/// A clip's frames in the order of their showing, through FFmpeg. Scanning and decoding both use it, so they
/// agree on every timestamp. It reads the given bytes only: playlists and references to other files or hosts
/// are refused.
class ClipReader {
 public:
  explicit ClipReader(const SliceReader& file);
  ClipReader(const ClipReader&) = delete;
  ClipReader& operator=(const ClipReader&) = delete;
  ~ClipReader();

  Size size() const;  ///< upright, in square pixels
  double tick_seconds() const;

  /// Moves to a key frame at or before `tick`, in containers whose index can be trusted.
  bool seek(int64_t tick);
  /// Decodes the next frame; false at the end.
  bool next();

  /// The current frame's timestamp. One that is missing or out of order follows the frame before.
  int64_t tick() const;
  bool has_alpha() const;
  Picture picture(Colour background);
  /// The frame before the current one; at the end, the last.
  Picture previous_picture(Colour background);

  /// When the last frame read so far disappears, if the container says.
  int64_t end_tick() const;
  /// At the end: refuses a file that holds clearly less than its header declares.
  void expect_declared_length() const;

 private:
  struct State;

  void open_container();
  void open_decoder();
  void feed_decoder();
  Picture convert(const AVFrame& frame, Colour background);

  std::unique_ptr<State> state_;
};

}  // namespace calotype
