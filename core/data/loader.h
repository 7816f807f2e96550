#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "core/data/batch_plan.h"
#include "core/data/portion.h"

namespace calotype {

struct StepData : Portion {
  int64_t step = 0;
  DataCursor cursor;         ///< the place after this step
  int64_t token_budget = 0;  ///< of all its packs; 0 without packing

  /// The share of the token budget that is used.
  std::optional<double> pack_fill() const;
};

/// Prepares this rank's part of the coming steps on background threads, and hands them over in order.
class Loader {
 public:
  Loader(const BatchPlan& plan, const ExampleMaker& maker, DataCursor cursor, int64_t first_step,
         std::shared_ptr<World> world = std::make_shared<World>());

  /// Waits for the next step's data. If all of a step's files have gone bad, it takes the next step's. Throws
  /// if a whole epoch's have, and rethrows whatever else went wrong. Collective.
  StepData next();
  /// Starts early on what next() would order, for a caller that is about to leave cores idle.
  void order_ahead();

 private:
  void order_step();
  StepData prepare(const PlannedStep& planned, int64_t step) const;
  void start_over(const StepData& empty);
  void work(const std::stop_token& stop);

  const BatchPlan& plan_;
  const ExampleMaker& maker_;
  std::shared_ptr<World> world_;
  DataCursor cursor_;
  int64_t next_step_;
  std::deque<std::future<StepData>> ordered_;
  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<std::packaged_task<StepData()>> work_;
  std::vector<std::jthread> threads_;  // last, so that they end before what they use
};

/// The held-out samples as batches without augmentation, the same every time. They are made one at a time, so
/// that a large set takes no memory.
class ValidationSet {
 public:
  ValidationSet(const BatchPlan& plan, const ExampleMaker& maker);

  size_t batch_count() const { return batches_.size(); }
  /// Positions count through the whole set. There is no batch if all its files have gone bad. Collective.
  Portion portion(size_t at, World& world) const;

 private:
  const ExampleMaker& maker_;
  std::vector<std::vector<View>> batches_;
  std::vector<int64_t> first_positions_;
};

}  // namespace calotype
