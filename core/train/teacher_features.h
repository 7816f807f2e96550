#pragma once

#include "core/data/batch.h"
#include "core/encoders/feature_cache.h"
#include "core/encoders/vision_teacher.h"

namespace calotype {

/// A frozen vision teacher's view of a batch, whose examples have VisionTeacher::kCell pixels for each token.
class TeacherFeatures {
 public:
  /// With a folder, features are kept there under the pixels that they came from.
  TeacherFeatures(std::shared_ptr<VisionTeacher> teacher, const std::optional<fs::path>& cache_folder);

  /// [N, width], on any device
  Tensor operator()(const Batch& batch) const;

 private:
  Tensor cached(const Tensor& pixels) const;

  std::shared_ptr<VisionTeacher> teacher_;
  std::optional<FeatureCache> cache_;
};

}  // namespace calotype
