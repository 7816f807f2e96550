#pragma once

#include "core/data/loader.h"
#include "core/train/learner.h"

namespace calotype {

struct Validation {
  std::map<std::string, double> losses;  ///< empty if none of the samples can be read any more
  std::vector<LostFile> lost;
};

/// The method's losses on the held-out samples. Their noise is the same at every call, so the figures move
/// only when the weights do. Collective.
Validation validation_losses(Learner& learner, const ValidationSet& samples, int64_t seed, World& world);

}  // namespace calotype
