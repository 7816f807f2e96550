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

/// The sizes at which samples are trained: one by `data.layout`, and one for each of `data.extra_squares`.
/// They are worked out when asked for, and take no memory.
class Views {
 public:
  /// A token covers `unit` x `unit` pixels, and every side is a multiple of that. Throws InputError.
  Views(const Dataset& dataset, int64_t unit, const Settings& settings);

  const Dataset& dataset() const { return dataset_; }
  View count() const { return dataset_.size() * per_sample(); }
  View per_sample() const { return 1 + config_.extra_squares.size(); }
  int64_t sample_of(View view) const { return view / per_sample(); }
  /// Stays with a view when samples are added or removed.
  uint64_t id(View view) const;

  int unit() const { return unit_; }
  Framing framing(View view) const;
  int64_t tokens(View view) const { return framing(view).target.area() / unit_ / unit_; }

  /// How many views have each size.
  std::map<Size, int64_t> sizes() const;
  /// For previews and sampling: the one size that all samples have, or else a square of their median area.
  PictureSize typical_size() const;
  /// How many samples are smaller than their native size only because they must fit in a pack.
  int64_t shrunk_to_fit() const;

 private:
  void choose_buckets(const Settings& settings);

  const Dataset& dataset_;
  const DataConfig& config_;
  int unit_;
  int resolution_;
  BucketOptions bucket_options_;
  std::vector<Size> buckets_;
};

}  // namespace calotype
