#include "core/train/validation.h"

namespace calotype {

Validation validation_losses(Learner& learner, const ValidationSet& samples, int64_t seed, World& world) {
  constexpr int64_t kNoTrainingStep = 0;
  Validation validation;
  std::map<std::string, double> weights;  // a batch need not have every metric
  for (size_t index = 0; index < samples.batch_count(); ++index) {
    const Portion portion = samples.portion(index, world);
    validation.lost.insert(validation.lost.end(), portion.lost.begin(), portion.lost.end());
    if (portion.batches.empty()) continue;
    const StepResult result = learner.measure(portion.batches, kNoTrainingStep, SeededDraws(seed));

    for (const auto& [name, value] : result.metrics) {
      const double weight = result.partial_weights.contains(name) ? result.partial_weights.at(name)
                                                                  : static_cast<double>(result.weight);
      validation.losses[name] += weight * value;
      weights[name] += weight;
    }
  }
  for (auto& [name, sum] : validation.losses) sum /= weights[name];
  return validation;
}

}  // namespace calotype
