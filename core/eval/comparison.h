#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/image.h"
#include "core/nn/module.h"

// Generated pictures against real ones: how alike are the two sets, and is any sample a copy?
namespace calotype {

/// Pictures that are made or read on demand, a few at a time.
struct PictureSource {
  int64_t size = 0;
  /// The pictures with these indices, of any sizes, grey or RGB.
  std::function<std::vector<Image>(const std::vector<int64_t>&)> load;
};

/// Pictures of one size, [B, C, H, W] in [0, 1] -> [B, d]
using FeatureExtractor = std::function<Tensor(const Tensor&)>;
using StageObserver = std::function<void(const std::string& stage, int64_t done, int64_t total)>;

struct NearestPicture {
  int64_t picture = 0;  ///< among the real ones
  double distance = 0;  ///< 1 - cosine, of features
};

struct Comparison {
  double frechet_distance = 0;
  double kernel_distance = 0;
  std::vector<NearestPicture> nearest;  ///< for each sample
  double sample_median = 0;             ///< of those distances

  // The yardstick: from a real picture to the nearest other one. Exact duplicates in the data are left out.
  double real_median = 0;
  double real_close = 0;  ///< the 5th percentile
  /// Samples nearer than that. It is about 0.05 of fresh pictures like the real ones, and 1 of copies.
  double close_share = 0;
};

/// `reference` lists the real pictures that the samples are measured against: at least 2, none twice. If that
/// is not all of them, the rest are searched by their thumbnails, and each sample's and reference picture's
/// best match joins the candidates for the nearest picture. So a copy is found without the features of every
/// picture. Each sample is loaded once, in order.
Comparison compare_pictures(const PictureSource& samples, const PictureSource& real,
                            const std::vector<int64_t>& reference, const FeatureExtractor& features,
                            const StageObserver& observer);

}  // namespace calotype
