#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "core/data/dataset.h"
#include "core/data/layout/framing.h"

namespace calotype {

/// A sample at one of its training sizes: sample * Views::per_sample() + which size.
using View = uint32_t;

struct ViewShape {
  Size size;
  int64_t frames = 1;

  auto operator<=>(const ViewShape&) const = default;
};

/// The sizes at which samples are trained: one by `data.layout`, one for each of `data.extra_squares`, and
/// one for each of `data.other_resolutions`, which takes turns with the first. They are worked out when asked
/// for, and take no memory.
class Views {
 public:
  /// A token covers `unit` x `unit` pixels, and every side is a multiple of that. `frame_stride` is the
  /// autoencoder's; with 0, clips may have any length. Throws InputError.
  Views(const Dataset& dataset, int64_t unit, const Settings& settings, int64_t frame_stride = 0);

  const Dataset& dataset() const { return dataset_; }
  View count() const { return dataset_.size() * per_sample(); }
  View per_sample() const { return config_.extra_squares.size() + scales_.size(); }
  int64_t sample_of(View view) const { return view / per_sample(); }
  /// Stays with a view when samples are added or removed.
  uint64_t id(View view) const;

  int unit() const { return unit_; }
  Framing framing(View view) const;
  /// 1 for a still.
  int64_t frames(View view) const;
  int64_t latent_frames(View view) const { return (frames(view) - 1) / frame_stride_ + 1; }
  ViewShape shape(View view) const { return {framing(view).target, frames(view)}; }
  int64_t tokens(View view) const {
    return framing(view).target.area() / unit_ / unit_ * latent_frames(view);
  }
  /// What it takes of a pack.
  int64_t cost(View view) const { return tokens(view) + config_.pack_overhead; }
  /// Whether that is within `data.pack_share`.
  bool fits(View view) const;
  /// Whether training or validation ever takes it.
  bool is_used(View view) const;
  /// What stands for a view in one of its uses, by a draw in [0, 1): for a sample's first, that sample at one
  /// of the resolutions, and for an extra square itself. Unset for the others, and for what does not fit.
  std::optional<View> drawn_for(View view, double draw) const;
  /// How many samples are too long for a pack at every resolution.
  int64_t left_out() const;

  /// How many views that are used have each size.
  std::map<Size, int64_t> sizes() const;
  std::map<ViewShape, int64_t> shapes() const;
  /// For previews and sampling: the one size that all samples have, or else a square of their median area.
  PictureSize typical_size() const;
  /// The commonest length above one frame, and the longer of equals. 1 if there is none, and 0 for a family
  /// of stills.
  int64_t typical_frames() const;
  /// How many samples are smaller than their native size only because they must fit in a pack.
  int64_t shrunk_to_fit() const;

 private:
  /// `data.resolution`, or one of the others.
  struct Scale {
    int64_t asked = 0;
    int resolution = 0;  ///< as a multiple of the unit
    double weight = 1;
    BucketOptions bucket_options;
    std::vector<Size> buckets;
  };

  View view_at(int64_t sample, size_t scale) const;
  bool is_extra_square(View view) const;
  size_t scale_of(View view) const;
  /// Those that its file is large enough for and that fit a pack, or else the first if that fits.
  std::vector<size_t> scales_for(int64_t sample) const;
  void check_packs(const Settings& settings) const;
  void check_lengths(const Settings& settings) const;
  void choose_buckets(Scale& scale, const Settings& settings) const;

  const Dataset& dataset_;
  const DataConfig& config_;
  int unit_;
  int64_t frame_stride_;
  std::vector<Scale> scales_;
};

}  // namespace calotype
