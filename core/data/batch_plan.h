#pragma once

#include <memory>
#include <vector>

#include "core/data/dataset.h"
#include "core/nn/tensor_io.h"

namespace calotype {

/// Dataset indices, a list for each batch.
using PlannedBatches = std::vector<std::vector<int64_t>>;

/// A place in the order of the data. Cheap to copy, so loading can run ahead of the place that is saved.
struct DataCursor {
  int64_t epoch = 0;  ///< from 1; 0 before the first
  std::shared_ptr<const PlannedBatches> batches = std::make_shared<PlannedBatches>();
  size_t next = 0;
};

/// Which samples each step sees: a function of the seed and the epoch. Every sample is used once an epoch, so
/// an epoch's last batch may be short.
class BatchPlan {
 public:
  BatchPlan(const Dataset& dataset, const Settings& settings);

  int64_t steps_per_epoch() const;
  int64_t steps_left_in_epoch(const DataCursor& cursor) const;
  /// The batches of the next step.
  PlannedBatches advance(DataCursor& cursor) const;

  /// The rest of the epoch is stored by sample id, so that it can be finished even if the dataset changes.
  TensorMap store(const DataCursor& cursor) const;
  /// Samples that are gone are left out, and new ones join from the next epoch.
  DataCursor restore(const TensorMap& stored) const;
  bool dataset_changed_since(const TensorMap& stored) const;

 private:
  PlannedBatches cut_into_batches(const std::vector<int64_t>& order) const;

  const Dataset& dataset_;
  int64_t seed_;
  int64_t batch_size_;
  int64_t accumulate_;
};

}  // namespace calotype
