#pragma once

#include "core/eval/comparison.h"
#include "core/eval/real_pictures.h"

namespace calotype {

struct EvaluationRequest {
  int64_t count = 0;       ///< of samples
  int64_t data_count = 0;  ///< the most real pictures to measure them against
  int64_t seed = 0;        ///< of the noise, and of which real pictures those are
  Json sampler;            ///< the values of the `sample` section
};

struct Evaluation {
  Comparison comparison;
  int64_t data_count = 0;
  std::vector<int64_t> labels;  ///< of each sample
  std::vector<std::string> captions;
  std::vector<int64_t> closest;  ///< the samples, from the one nearest to a real picture on
  Image sheet;                   ///< the first of those, each with that picture on its right
};

/// Draws samples, each with the class and size of one real picture, and compares them with the real ones.
Evaluation evaluate(const Model& model, const RealPictures& real, const EvaluationRequest& request,
                    const FeatureExtractor& features, const StageObserver& observer);

}  // namespace calotype
