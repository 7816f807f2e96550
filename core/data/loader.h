#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include "core/data/batch.h"
#include "core/data/batch_plan.h"
#include "core/encoders/autoencoder.h"

namespace calotype {

/// Turns dataset entries into examples. Safe to call from several threads.
class ExampleMaker {
 public:
  /// Picture sides become multiples of `size_multiple`.
  ExampleMaker(const Dataset& dataset, const Autoencoder& autoencoder, int64_t size_multiple,
               const Settings& settings);

  PictureSize size() const { return size_; }
  /// [channels, H, W], uint8, not mirrored
  Tensor pixels(int64_t index) const;
  /// Any augmentation depends only on the seed, the step and the position in it.
  Example make(int64_t index, int64_t step, int64_t position) const;

 private:
  const Dataset& dataset_;
  const Autoencoder& autoencoder_;
  PictureSize size_;
  int64_t seed_;
  bool flip_;
};

struct StepData {
  int64_t step = 0;
  std::vector<Batch> batches;
  DataCursor cursor;  ///< the place after this step

  int64_t example_count() const;
};

/// Prepares the coming steps on background threads, and hands them over in order.
class Loader {
 public:
  Loader(const BatchPlan& plan, const ExampleMaker& maker, DataCursor cursor, int64_t first_step,
         int64_t threads);

  /// Waits for the next step's data. Rethrows what went wrong in preparing it.
  StepData next();

 private:
  void order_step();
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

}  // namespace calotype
