#include "core/eval/comparison.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "core/eval/distances.h"
#include "core/nn/tensor_io.h"

namespace calotype {
namespace {

constexpr int64_t kPicturesAtOnce = 32;
constexpr int64_t kThumbnailsAtOnce = 256;
constexpr int64_t kThumbnailSide = 16;
constexpr double kDuplicateDistance = 1e-6;
constexpr double kCloseQuantile = 0.05;

using Indices = std::vector<int64_t>;

Indices all_indices(int64_t count) {
  Indices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// [3, 16, 16], whatever the picture's shape.
Tensor thumbnail_of(const Image& picture) {
  const Tensor small = at::adaptive_avg_pool2d(to_tensor(picture) / 255, {kThumbnailSide, kThumbnailSide});
  return small.expand({3, -1, -1});
}

/// Walks over pictures in pieces, and reports how far it is.
class PictureWalk {
 public:
  PictureWalk(const FeatureExtractor& features, const StageObserver& observer)
      : features_(features), observer_(observer) {}

  struct Described {
    Tensor features;    ///< [n, d]
    Tensor thumbnails;  ///< [n, 3, 16, 16]
  };

  Described describe(const std::string& stage, const PictureSource& source, const Indices& indices) const {
    Tensors features;
    Tensors thumbnails;
    in_pieces(stage, indices, kPicturesAtOnce, [&](const Indices& piece) {
      const std::vector<Image> pictures = source.load(piece);
      features.push_back(features_of(pictures));
      for (const Image& picture : pictures) thumbnails.push_back(thumbnail_of(picture));
    });
    return {at::cat(features), at::stack(thumbnails)};
  }

  /// For each thumbnail, the real picture whose own, plain or mirrored, is nearest. `barred` is [n]: a
  /// picture that each may not choose, or -1.
  Indices look_alikes(const Tensor& thumbnails, const Tensor& barred, const PictureSource& real) const {
    constexpr float kFar = std::numeric_limits<float>::infinity();
    Tensor least = at::full({thumbnails.size(0)}, kFar);
    Tensor best = at::zeros_like(barred);
    in_pieces("Searching the data", all_indices(real.size), kThumbnailsAtOnce, [&](const Indices& piece) {
      Tensors small;
      for (const Image& picture : real.load(piece)) small.push_back(thumbnail_of(picture));
      const Tensor plain = at::stack(small);
      const Tensor gaps = at::minimum(at::cdist(thumbnails.flatten(1), plain.flatten(1)),
                                      at::cdist(thumbnails.flatten(1), plain.flip(3).flatten(1)));
      const auto [gap, column] = gaps.masked_fill(barred.unsqueeze(1) == at::tensor(piece), kFar).min(1);
      best = at::where(gap < least, column + piece.front(), best);
      least = at::minimum(gap, least);
    });
    return {best.data_ptr<int64_t>(), best.data_ptr<int64_t>() + best.numel()};
  }

 private:
  void in_pieces(const std::string& stage, const Indices& indices, int64_t most,
                 const std::function<void(const Indices&)>& action) const {
    for (int64_t done = 0; done < std::ssize(indices);) {
      const int64_t end = std::min<int64_t>(done + most, std::ssize(indices));
      action({indices.begin() + done, indices.begin() + end});
      done = end;
      if (observer_) observer_(stage, done, std::ssize(indices));
    }
  }

  Tensor features_of(const std::vector<Image>& pictures) const {
    std::map<Shape, Indices> by_size;
    for (int64_t i = 0; i < std::ssize(pictures); ++i) {
      by_size[{pictures[i].channels, pictures[i].height, pictures[i].width}].push_back(i);
    }
    Tensors rows(pictures.size());
    for (const auto& [size, members] : by_size) {
      Tensors batch;
      for (const int64_t member : members) batch.push_back(to_tensor(pictures[member]));
      const Tensors found = features_(at::stack(batch) / 255).cpu().unbind();
      for (size_t i = 0; i < members.size(); ++i) rows[members[i]] = found[i];
    }
    return at::stack(rows);
  }

  const FeatureExtractor& features_;
  const StageObserver& observer_;
};

/// The real pictures outside `reference` that look most like a sample or like a reference picture.
Indices further_candidates(const PictureWalk& walk, const Tensor& sample_thumbnails,
                           const Tensor& reference_thumbnails, const PictureSource& real,
                           const Indices& reference) {
  if (std::ssize(reference) == real.size) return {};
  const Tensor barred =
      at::cat({at::full({sample_thumbnails.size(0)}, -1, at::kLong), at::tensor(reference)});
  const Indices found = walk.look_alikes(at::cat({sample_thumbnails, reference_thumbnails}), barred, real);
  std::set<int64_t> further(found.begin(), found.end());
  for (const int64_t known : reference) further.erase(known);
  return {further.begin(), further.end()};
}

}  // namespace

Comparison compare_pictures(const PictureSource& samples, const PictureSource& real, const Indices& reference,
                            const FeatureExtractor& features, const StageObserver& observer) {
  const PictureWalk walk(features, observer);
  // The data first: if a picture cannot be read, no sampling is lost.
  const auto known = walk.describe("Describing the data", real, reference);
  const auto drawn = walk.describe("Sampling", samples, all_indices(samples.size));

  Indices candidates = reference;
  Tensor pool = known.features;
  if (const Indices further = further_candidates(walk, drawn.thumbnails, known.thumbnails, real, reference);
      !further.empty()) {
    candidates.insert(candidates.end(), further.begin(), further.end());
    pool = at::cat({pool, walk.describe("Describing look-alikes", real, further).features});
  }
  const Neighbours nearest = nearest_by_cosine(drawn.features, pool);
  Tensor yardstick = nearest_by_cosine(known.features, pool, at::arange(std::ssize(reference))).distances;
  const Tensor distinct = yardstick.masked_select(yardstick > kDuplicateDistance);
  if (distinct.numel() > 0) yardstick = distinct;

  Comparison result = {.frechet_distance = frechet_distance(drawn.features, known.features),
                       .kernel_distance = kernel_distance(drawn.features, known.features),
                       .sample_median = nearest.distances.quantile(0.5).item<double>(),
                       .real_median = yardstick.quantile(0.5).item<double>(),
                       .real_close = yardstick.quantile(kCloseQuantile).item<double>()};
  const Tensor is_close = nearest.distances < std::max(result.real_close, kDuplicateDistance);
  result.close_share = is_close.to(at::kDouble).mean().item<double>();
  for (int64_t i = 0; i < samples.size; ++i) {
    result.nearest.push_back(
        {candidates[nearest.rows[i].item<int64_t>()], nearest.distances[i].item<double>()});
  }
  return result;
}

}  // namespace calotype
