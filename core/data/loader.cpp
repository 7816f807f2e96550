#include "core/data/loader.h"

#include "core/base/random.h"

namespace calotype {

ExampleMaker::ExampleMaker(const Dataset& dataset, const Autoencoder& autoencoder, int64_t size_multiple,
                           const Settings& settings)
    : dataset_(dataset),
      autoencoder_(autoencoder),
      size_(training_size(dataset.picture_size(), settings.get("data.resolution"), size_multiple)),
      seed_(settings.get("train.seed")),
      flip_(settings.get("data.flip")) {}

Tensor ExampleMaker::pixels(int64_t index) const {
  Tensor levels = to_tensor(dataset_.load(index));
  if (dataset_.picture_size() == size_) return levels;
  // On bytes, with antialiasing, this is Pillow's bicubic filter.
  return at::_upsample_bicubic2d_aa(levels.unsqueeze(0), Shape{size_.height, size_.width}, false)[0];
}

Example ExampleMaker::make(int64_t index, int64_t step, int64_t position) const {
  Example example{.name = dataset_.name(index), .label = dataset_.label(index), .pixels = pixels(index)};
  if (flip_ && RandomStream(seed_, "flip", step, position).below(2) == 1)
    example.pixels = example.pixels.flip(-1);
  example.latent = autoencoder_.encode(to_signed_unit(example.pixels).unsqueeze(0))[0];
  return example;
}

int64_t StepData::example_count() const {
  return batches.back().first_position + std::ssize(batches.back().examples);
}

Loader::Loader(const BatchPlan& plan, const ExampleMaker& maker, DataCursor cursor, int64_t first_step,
               int64_t threads)
    : plan_(plan), maker_(maker), cursor_(std::move(cursor)), next_step_(first_step) {
  for (int64_t thread = 0; thread < threads; ++thread) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    order_step();
  }
}

StepData Loader::next() {
  order_step();
  std::future<StepData> oldest = std::move(ordered_.front());
  ordered_.pop_front();
  return oldest.get();
}

void Loader::order_step() {
  const PlannedBatches planned = plan_.advance(cursor_);
  std::packaged_task<StepData()> task([this, planned, step = next_step_++, cursor = cursor_] {
    StepData data{.step = step, .cursor = cursor};
    int64_t position = 0;
    for (const std::vector<int64_t>& indices : planned) {
      Batch& batch = data.batches.emplace_back(Batch{.first_position = position});
      for (const int64_t index : indices) batch.examples.push_back(maker_.make(index, step, position++));
    }
    return data;
  });
  ordered_.push_back(task.get_future());
  const std::scoped_lock lock(mutex_);
  work_.push_back(std::move(task));
  has_work_.notify_one();
}

void Loader::work(const std::stop_token& stop) {
  const at::NoGradGuard no_gradients;
  while (true) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, stop, [&] { return !work_.empty(); });
    if (stop.stop_requested()) return;
    std::packaged_task<StepData()> task = std::move(work_.front());
    work_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace calotype
