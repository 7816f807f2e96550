#include "core/train/validation.h"

namespace calotype {

std::map<std::string, double> validation_losses(Learner& learner, const ValidationSet& samples, int64_t seed,
                                                std::vector<LostFile>& lost) {
  constexpr int64_t kNoTrainingStep = 0;
  std::map<std::string, double> losses;
  double total_weight = 0;
  for (size_t index = 0; index < samples.batch_count(); ++index) {
    const Batch batch = samples.batch(index, lost);
    if (batch.examples.empty()) continue;
    const auto weight = static_cast<double>(learner.weight_of(batch));
    const StepResult result = learner.measure({batch}, kNoTrainingStep, SeededDraws(seed));
    for (const auto& [name, value] : result.metrics) losses[name] += weight * value;
    total_weight += weight;
  }
  for (auto& [name, sum] : losses) sum /= total_weight;
  return losses;
}

}  // namespace calotype
