#pragma once

#include "core/data/loader.h"
#include "core/train/learner.h"

namespace calotype {

/// The method's losses on the held-out samples. Their noise is the same at every call, so the figures move
/// only when the weights do. Empty if none of the samples can be read any more.
std::map<std::string, double> validation_losses(Learner& learner, const ValidationSet& samples, int64_t seed,
                                                std::vector<LostFile>& lost);

}  // namespace calotype
