#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "core/data/batch_plan.h"
#include "core/data/examples.h"

namespace calotype {

struct StepData {
  int64_t step = 0;
  std::vector<Batch> batches;       ///< none is empty
  DataCursor cursor;                ///< the place after this step
  std::optional<double> pack_fill;  ///< the share of the token budget that is used
  std::vector<LostFile> lost;

  int64_t example_count() const;
};

/// Prepares the coming steps on background threads, and hands them over in order.
class Loader {
 public:
  Loader(const BatchPlan& plan, const ExampleMaker& maker, DataCursor cursor, int64_t first_step);

  /// Waits for the next step's data. If all of a step's files have gone bad, it takes the next step's. Throws
  /// if a whole epoch's have, and rethrows whatever else went wrong.
  StepData next();

 private:
  void order_step();
  StepData prepare(const PlannedStep& planned, int64_t step) const;
  void start_over(const StepData& empty);
  void work(const std::stop_token& stop);

  const BatchPlan& plan_;
  const ExampleMaker& maker_;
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
  /// Its positions count through the whole set. It lacks files that have gone bad, and so may be empty.
  Batch batch(size_t at, std::vector<LostFile>& lost) const;

 private:
  const ExampleMaker& maker_;
  std::vector<std::vector<View>> batches_;
  std::vector<int64_t> first_positions_;
};

}  // namespace calotype
