#include "core/train/estimates.h"

#include "core/base/text.h"
#include "core/train/text_states.h"

namespace calotype {
namespace {

/// The settings that decide a job's memory.
struct Choices {
  explicit Choices(const Settings& settings)
      : recompute(settings.get("train.recompute")),
        has_small_moments(settings.get("optimizer.moments") != "fp32"),
        memory(settings.section<MemoryConfig>("memory")) {}

  bool recompute;
  bool has_small_moments;
  MemoryConfig memory;
  int64_t batch_parts = 1;
};

uint64_t part_bytes(const Job& job, const Part& part, const Sharding& sharding, const Choices& choices) {
  const uint64_t count = part.module->parameter_count();
  const int64_t pieces = sharding.piece_of(part.role, part.policy).count;
  if (part.policy.is_base) {
    WeightStorage storage = job.start->storage_of(part, choices.memory);
    if (job.compute.device.is_cpu()) storage.place = WeightStorage::Place::Device;
    return PackedWeights::device_bytes(*part.module, job.compute.dtype, storage) / pieces;
  }
  if (!part.policy.trained) return count * at::elementSize(part.policy.placement.dtype) / pieces;
  const uint64_t each = 2 * sizeof(float) +
                        (choices.has_small_moments ? 2 : 2 * sizeof(float)) +  // weight, gradient, moments
                        (job.settings.get("ema.enabled") == true ? sizeof(float) : 0);
  const bool has_wholes = pieces > 1 && sharding.keeps_wholes(part);
  return count * each / pieces + (has_wholes ? count * at::elementSize(job.compute.dtype) : 0);
}

/// As the settings would have it, whatever this process is.
RankPlace planned_place(const Settings& settings) {
  const auto ranks =
      settings.section<ParallelConfig>("parallel")
          .ranks.value_or(std::max<int64_t>(1, std::ssize(settings.section<TrainConfig>("train").gpus)));
  return {.size = ranks, .local_size = ranks};
}

Estimates estimate_memory(const Job& job, const Choices& choices) {
  const int64_t ranks = planned_place(job.settings).size;
  const Sharding sharding(job.settings, planned_place(job.settings));
  const int64_t tokens = job.plan->largest_batch_tokens();
  const DataConfig& data = job.dataset->config();
  const int64_t examples =
      std::clamp<int64_t>(tokens / job.views->tokens(0), 1, data.pack_tokens ? tokens : data.batch_size);
  const int64_t sharers = sharding.sequence_ranks();
  const int64_t own = std::max<int64_t>(1, examples * sharers / ranks / choices.batch_parts);
  const int64_t pictures = job.dataset->referenced_count() > 0 || job.previews->teacher_request ? 2 : 1;
  Estimates needs = {.ranks = ranks,
                     .activations = job.model->activation_bytes(
                         {tokens * own / examples / sharers * (job.model->takes_references() ? pictures : 1),
                          own, choices.recompute}),
                     .index = job.dataset->index().memory_bytes()};
  uint64_t largest_turn = 0;
  for (const Part& part : job.model->parts()) {
    const uint64_t bytes = part_bytes(job, part, sharding, choices);
    if (part.takes_turns && !job.compute.device.is_cpu()) {
      largest_turn = std::max(largest_turn, bytes);
      needs.parked += bytes;
    } else {
      needs.model += bytes;
    }
  }
  needs.model += largest_turn;
  return needs;
}

}  // namespace

Estimates estimate_needs(const Job& job) {
  Sharding(job.settings, planned_place(job.settings)).check_roles(*job.model, job.settings);
  Estimates needs = estimate_memory(job, Choices(job.settings));
  for (const Part& part : job.model->parts()) {
    const int copies = part.policy.trained           ? (job.settings.get("ema.enabled") == true ? 4 : 3)
                       : part.policy.follows.empty() ? 0
                                                     : 1;
    needs.checkpoint += part.module->parameter_count() * sizeof(float) * copies;
  }
  const auto checkpoint = job.settings.section<CheckpointConfig>("checkpoint");
  const int64_t saves =
      checkpoint.every > 0 ? (job.total_steps + checkpoint.every - 1) / checkpoint.every : 1;
  // An old checkpoint goes only once the new one is whole.
  needs.checkpoints = needs.checkpoint * (checkpoint.keep > 0 ? std::min(saves, checkpoint.keep + 1) : saves);
  if (const LatentCache* cache = job.examples->cache()) needs.cache = cache->needs().missing_bytes;
  if (const TextStates* states = job.model->text_states()) needs.cache += states->missing_bytes(job.prompts);
  return needs;
}

uint64_t usable_bytes(uint64_t device_bytes) {
  return device_bytes / 100 * 85;
}

Proposal propose_settings(const Job& job, uint64_t device_bytes) {
  Choices choices(job.settings);
  Proposal proposal = {.memory = estimate_memory(job, choices).memory()};
  const auto fits = [&] { return proposal.memory <= usable_bytes(device_bytes); };
  // A change is made only if it is needed, and saves at least a fiftieth.
  const auto attempt = [&](const std::function<void(Choices&)>& change) {
    Choices changed = choices;
    change(changed);
    const uint64_t memory = estimate_memory(job, changed).memory();
    if (fits() || memory > proposal.memory - proposal.memory / 50) return false;
    choices = changed;
    proposal.memory = memory;
    return true;
  };
  if (attempt([](Choices& next) { next.recompute = true; }))
    proposal.settings.emplace_back("train.recompute=true");
  const int64_t batch = job.settings.get("data.batch_size");
  for (int64_t parts = 2; parts <= batch && !fits(); ++parts) {
    if (batch % parts == 0) attempt([&](Choices& next) { next.batch_parts = parts; });
  }
  if (choices.batch_parts > 1) {
    proposal.settings.push_back(cat("data.batch_size=", batch / choices.batch_parts));
    proposal.settings.push_back(
        cat("train.accumulate=", job.settings.get("train.accumulate").get<int64_t>() * choices.batch_parts));
  }
  if (job.settings.get("optimizer.name") == "adamw" &&
      attempt([](Choices& next) { next.has_small_moments = true; }))
    proposal.settings.emplace_back("optimizer.moments=8bit");
  const bool is_whole =
      Sharding(job.settings, planned_place(job.settings)).piece_of(kPredictor, {.is_base = true}).count == 1;
  if (is_whole && attempt([](Choices& next) { next.memory.frozen_weights = "int8"; }))
    proposal.settings.emplace_back("memory.frozen_weights=int8");
  if (is_whole && attempt([](Choices& next) { next.memory.stream_blocks = true; }))
    proposal.settings.emplace_back("memory.stream_blocks=true");
  proposal.fits = fits();
  return proposal;
}

}  // namespace calotype
