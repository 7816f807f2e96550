#include "core/eval/evaluation.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>

#include "core/base/random.h"
#include "core/media/image_ops.h"

namespace calotype {
namespace {

constexpr int64_t kMostPixelsSampled = int64_t{16} * 512 * 512;
constexpr int kSheetSide = 128;
constexpr size_t kSheetPairs = 32;
constexpr int kSheetColumns = 4;

struct PlannedSample {
  PictureSize size;
  int64_t label = 0;
  std::string caption;
};

std::vector<int64_t> choose_reference(const RealPictures& real, const EvaluationRequest& request) {
  std::vector<int64_t> chosen(real.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  RandomStream(request.seed, "evaluation data").shuffle(chosen);
  chosen.resize(std::min(real.size(), request.data_count));
  return chosen;
}

/// Equal sizes stand together, so that they can be drawn as a batch.
std::vector<PlannedSample> plan_samples(const RealPictures& real, const std::vector<int64_t>& reference,
                                        int64_t count) {
  std::vector<PlannedSample> plan;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t picture = reference[i % reference.size()];
    plan.push_back({real.size_of_picture(picture), real.label(picture), real.caption(picture)});
  }
  std::ranges::stable_sort(plan, {}, &PlannedSample::size);
  return plan;
}

/// `indices` are consecutive.
std::vector<Image> draw_planned(const Model& model, const std::vector<PlannedSample>& plan,
                                const std::vector<int64_t>& indices, const EvaluationRequest& request) {
  std::vector<Image> pictures;
  for (int64_t next = indices.front(); next <= indices.back();) {
    const PictureSize size = plan[next].size;
    const int64_t most = std::max<int64_t>(1, kMostPixelsSampled / (size.width * size.height));
    SampleRequest batch = {
        .size = size,
        .seed = static_cast<int64_t>(RandomStream(request.seed, "evaluation noise", next).next() >> 1),
        .options = request.sampler,
        .frames = std::min<int64_t>(1, model.description().frames)};
    while (next <= indices.back() && plan[next].size == size && batch.count() < most) {
      const PlannedSample& sample = plan[next++];
      model.description().class_count > 0 ? batch.labels.push_back(sample.label)
                                          : batch.prompts.push_back(sample.caption);
    }
    model.check_request(batch);
    for (Image& picture : model.decode(model.draw(batch, {})))
      pictures.push_back(model.fitted(std::move(picture), batch));
  }
  return pictures;
}

Image for_sheet(const Image& picture) {
  const int longest = std::max(picture.width, picture.height);
  if (longest <= kSheetSide) return picture;
  const auto side = [&](int pixels) { return std::max(1, pixels * kSheetSide / longest); };
  return resize(picture, {side(picture.width), side(picture.height)}, Filter::Bicubic);
}

}  // namespace

Evaluation evaluate(const Model& model, const RealPictures& real, const EvaluationRequest& request,
                    const FeatureExtractor& features, const StageObserver& observer) {
  const std::vector<int64_t> reference = choose_reference(real, request);
  const std::vector<PlannedSample> plan = plan_samples(real, reference, request.count);
  std::vector<Image> kept;  // small copies of the samples
  const PictureSource samples = {request.count, [&](const std::vector<int64_t>& indices) {
                                   std::vector<Image> pictures = draw_planned(model, plan, indices, request);
                                   std::ranges::transform(pictures, std::back_inserter(kept), for_sheet);
                                   return pictures;
                                 }};
  const PictureSource data = {real.size(),
                              [&](const std::vector<int64_t>& indices) { return real.load(indices); }};
  Evaluation result = {.comparison = compare_pictures(samples, data, reference, features, observer),
                       .data_count = std::ssize(reference)};

  const std::vector<NearestPicture>& nearest = result.comparison.nearest;
  for (const PlannedSample& sample : plan) {
    result.closest.push_back(std::ssize(result.labels));
    result.labels.push_back(sample.label);
    result.captions.push_back(sample.caption);
  }
  std::ranges::stable_sort(result.closest, {}, [&](int64_t sample) { return nearest[sample].distance; });
  std::vector<Image> pairs;
  for (const int64_t sample : std::span(result.closest).first(std::min(kSheetPairs, plan.size()))) {
    pairs.push_back(tile_images({kept[sample], for_sheet(real.load(nearest[sample].picture))}, 2, 1));
  }
  result.sheet = tile_images(pairs, kSheetColumns, 8);
  return result;
}

}  // namespace calotype
