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

/// The sizes at which samples are trained: one by `data.layout`, and one for each of `data.extra_squares`.
/// They are worked out when asked for, and take no memory.
class Views {
 public:
  /// A token covers `unit` x `unit` pixels, and every side is a multiple of that. `frame_stride` is the
  /// autoencoder's; with 0, clips may have any length. Throws InputError.
  Views(const Dataset& dataset, int64_t unit, const Settings& settings, int64_t frame_stride = 0);

  const Dataset& dataset() const { return dataset_; }
  View count() const { return dataset_.size() * per_sample(); }
  View per_sample() const { return 1 + config_.extra_squares.size(); }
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

  /// How many views have each size.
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
  void check_lengths(const Settings& settings) const;
  void choose_buckets(const Settings& settings);

  const Dataset& dataset_;
  const DataConfig& config_;
  int unit_;
  int64_t frame_stride_;
  int resolution_;
  BucketOptions bucket_options_;
  std::vector<Size> buckets_;
};

}  // namespace calotype
