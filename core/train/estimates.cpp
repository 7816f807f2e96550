#include "core/train/estimates.h"

namespace calotype {

Estimates estimate_needs(const Job& job) {
  const uint64_t weights = job.model->trained_parameter_count() * sizeof(float);
  Estimates needs = {.activations = job.model->activation_bytes(job.plan->largest_batch_tokens()),
                     .index = job.dataset->index().memory_bytes(),
                     .checkpoint = weights * (job.settings.get("ema.enabled") == true ? 4 : 3)};
  needs.model = needs.checkpoint + weights;  // the gradients
  for (const Part& part : job.model->parts()) {
    if (!part.policy.trained)
      needs.model += part.module->parameter_count() * at::elementSize(part.policy.placement.dtype);
  }

  const auto checkpoint = job.settings.section<CheckpointConfig>("checkpoint");
  const int64_t saves =
      checkpoint.every > 0 ? (job.total_steps + checkpoint.every - 1) / checkpoint.every : 1;
  // An old checkpoint goes only once the new one is whole.
  needs.checkpoints = needs.checkpoint * (checkpoint.keep > 0 ? std::min(saves, checkpoint.keep + 1) : saves);
  if (const LatentCache* cache = job.examples->cache()) needs.cache = cache->needs().missing_bytes;
  return needs;
}

}  // namespace calotype
