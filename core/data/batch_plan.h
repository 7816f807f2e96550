#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/data/layout/packing.h"
#include "core/data/views.h"
#include "core/nn/tensor_io.h"

namespace calotype {

/// A place in the order of the data. Cheap to copy, so loading can run ahead of the place that is saved.
struct DataCursor {
  int64_t epoch = 0;  ///< from 1; 0 before the first
  /// The epoch's views in order. A group is a batch or, with a token budget, a pack.
  std::shared_ptr<const Groups> groups = std::make_shared<Groups>();
  size_t next = 0;
};

struct PlannedStep {
  std::vector<std::vector<View>> batches;
  int64_t token_budget = 0;  ///< of all its packs; 0 without packing
};

/// Which samples each step sees: a function of the seed and the epoch. Every sample is used as often as its
/// repeats say, so the last batch of an epoch, or of a bucket, may be short.
class BatchPlan {
 public:
  /// Throws InputError.
  BatchPlan(const Views& views, const Settings& settings);

  /// Fractional repeats and drawn resolutions can make later epochs a little longer or shorter than the
  /// first.
  int64_t steps_in_epoch(int64_t epoch = 1) const;
  /// The steps from the cursor to the end of `epochs` epochs; negative if it is beyond that.
  int64_t steps_until(const DataCursor& cursor, double epochs) const;
  PlannedStep advance(DataCursor& cursor) const;

  /// The share of the first epoch's token budget that pictures fill; unset without packing.
  std::optional<double> pack_fill() const;
  int64_t largest_batch_tokens() const;  ///< in the first epoch
  /// The held-out samples, once each. They depend on neither the seed nor the step.
  std::vector<std::vector<View>> validation_batches() const;

  /// The rest of the epoch is stored by id, so that it can be finished even if the dataset changes.
  TensorMap store(const DataCursor& cursor) const;
  /// Samples that are gone are left out, and new ones join from the next epoch.
  DataCursor restore(const TensorMap& stored) const;
  bool dataset_changed_since(const TensorMap& stored) const;

 private:
  Groups plan_epoch(int64_t epoch) const;
  Groups group(std::vector<View> order, int64_t seed, int64_t epoch) const;
  Groups group_into_packs(const std::vector<View>& order) const;
  Groups group_by_size(const std::vector<View>& order) const;
  std::vector<View> take_batch(const Groups& groups, size_t& next) const;
  int64_t steps_for(size_t groups) const;
  /// Equal for two plans that would group these views alike.
  int64_t grouping_key(std::span<const View> order) const;

  const Views& views_;
  const DataConfig& config_;
  int64_t seed_;
  int64_t accumulate_;
  int64_t groups_per_batch_;
  std::vector<float> phases_;  ///< by sample, where repeats have fractions
};

}  // namespace calotype
