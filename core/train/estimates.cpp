#include "core/train/estimates.h"

namespace calotype {

Estimates estimate_needs(const Job& job) {
  const auto ranks =
      job.settings.section<ParallelConfig>("parallel")
          .ranks.value_or(std::max<int64_t>(1, std::ssize(job.settings.section<TrainConfig>("train").gpus)));
  const Sharding sharding(job.settings, {.size = ranks, .local_size = ranks});
  const uint64_t stored_copies = job.settings.get("ema.enabled") == true ? 4 : 3;
  Estimates needs = {.ranks = ranks,
                     .activations = job.model->activation_bytes(job.plan->largest_batch_tokens() / ranks),
                     .index = job.dataset->index().memory_bytes(),
                     .checkpoint = job.model->trained_parameter_count() * sizeof(float) * stored_copies};
  for (const Part& part : job.model->parts()) {
    const bool trained = part.policy.trained;
    const uint64_t count = part.module->parameter_count();
    const int64_t pieces = sharding.piece_of(part.role, trained).count;
    const uint64_t copies = trained ? stored_copies + 1 : 1;  // with the gradients
    needs.model += count * at::elementSize(part.policy.placement.dtype) * copies / pieces;
    if (pieces > 1 && sharding.keeps_wholes(part.role, trained))
      needs.model += count * at::elementSize(job.compute.dtype);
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
