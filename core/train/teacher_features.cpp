#include "core/train/teacher_features.h"

#include "core/base/error.h"
#include "core/base/hash.h"

namespace calotype {
namespace {

constexpr const char* kFeaturesName = "features";

Tensor to_unit(const Tensor& levels) {
  return levels.to(at::kFloat) / 255;
}

}  // namespace

TeacherFeatures::TeacherFeatures(std::shared_ptr<VisionTeacher> teacher,
                                 const std::optional<fs::path>& cache_folder)
    : teacher_(std::move(teacher)) {
  if (cache_folder)
    cache_.emplace(*cache_folder, hash_tensors(weights_of(*teacher_), hash_bytes("patch features")));
}

Tensor TeacherFeatures::operator()(const Batch& batch) const {
  const at::NoGradGuard no_gradients;
  Tensors pieces;
  for (const Example& example : batch.examples)
    pieces.push_back(cache_ ? cached(example.pixels) : to_unit(example.pixels));
  return cache_ ? at::cat(pieces) : teacher_->patch_features(pieces);
}

// One picture at a time, so that its features do not depend on the batch in which it was first met.
Tensor TeacherFeatures::cached(const Tensor& pixels) const {
  const uint64_t key = hash_tensors({{"pixels", pixels}}, 0);
  if (const auto entry = cache_->read(key)) return entry->at(kFeaturesName);
  Tensor features = teacher_->patch_features({to_unit(pixels)}).cpu();
  try {
    cache_->write(key, {{kFeaturesName, features}});
  } catch (const IoError&) {
    return features;  // a full cache slows the run down, but need not end it
  }
  return features;
}

}  // namespace calotype
