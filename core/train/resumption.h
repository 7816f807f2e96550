#pragma once

#include "core/data/batch_plan.h"
#include "core/run/checkpoint_index.h"
#include "core/train/model.h"

namespace calotype {

/// How far a run has come.
struct Progress {
  int64_t step = 0;
  int64_t samples_seen = 0;
  int64_t skipped_in_a_row = 0;
  DataCursor cursor;
  int64_t repeated = 0;  ///< see TrainingMethod::repeats_skipped_steps
};

/// All that resuming needs beside the learner's state.
struct Resumption {
  ModelDescription description;
  Progress progress;  ///< without its cursor
  TensorMap data;     ///< see BatchPlan::store

  void write(const CheckpointFolder& checkpoint) const;
  /// Every rank gets that of rank 0's checkpoint, if it has one. Collective.
  static std::optional<Resumption> read(const std::optional<CheckpointFolder>& checkpoint, World& world);
};

}  // namespace calotype
