#include "core/data/loader.h"

#include <sched.h>

#include <algorithm>

#include "core/base/text.h"
#include "core/data/sources/parallel.h"
#include "core/nn/threads.h"

namespace calotype {
namespace {

int64_t loader_threads(const Dataset& dataset, const RankPlace& place) {
  return dataset.config().workers.value_or(
      dataset.is_in_memory() ? 1 : std::clamp<int64_t>(usable_cores() / place.local_size / 2, 1, 8));
}

}  // namespace

std::optional<double> StepData::pack_fill() const {
  if (token_budget == 0) return std::nullopt;
  return static_cast<double>(tokens) / static_cast<double>(token_budget);
}

Loader::Loader(const BatchPlan& plan, const ExampleMaker& maker, DataCursor cursor, int64_t first_step,
               std::shared_ptr<World> world)
    : plan_(plan),
      maker_(maker),
      world_(std::move(world)),
      cursor_(std::move(cursor)),
      next_step_(first_step) {
  for (int64_t left = loader_threads(maker.views().dataset(), world_->place()); left > 0; --left) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    order_step();
  }
}

StepData Loader::next() {
  std::vector<LostFile> lost;
  for (std::optional<int64_t> first_epoch;;) {
    order_ahead();
    std::future<StepData> oldest = std::move(ordered_.front());
    ordered_.pop_front();
    StepData data = oldest.get();
    data.settle(maker_, *world_);
    lost.insert(lost.end(), data.lost.begin(), data.lost.end());
    if (!data.batches.empty()) {
      data.lost = std::move(lost);
      return data;
    }
    first_epoch = first_epoch.value_or(data.cursor.epoch);
    if (data.cursor.epoch > *first_epoch + 1) {
      throw std::runtime_error(cat("No file of the dataset can be read any more (",
                                   printable(maker_.views().dataset().name(lost.back().sample)), ": ",
                                   lost.back().reason, "). Bring it back, and resume."));
    }
    start_over(data);
  }
}

void Loader::order_ahead() {
  if (ordered_.size() <= threads_.size()) order_step();
}

/// What was ordered ahead was augmented for steps that have now moved.
void Loader::start_over(const StepData& empty) {
  const size_t ahead = std::exchange(ordered_, {}).size();
  {
    const std::scoped_lock lock(mutex_);
    work_.clear();
  }
  cursor_ = empty.cursor;
  next_step_ = empty.step;
  while (ordered_.size() < ahead) order_step();
}

void Loader::order_step() {
  const PlannedStep planned = plan_.advance(cursor_);
  std::packaged_task<StepData()> task([this, planned, step = next_step_++, cursor = cursor_,
                                       core = ::sched_getcpu()] {
    leave_core(core);  // a thread tends to wake on its waker's, while LibTorch's other threads merely spin
    StepData data = prepare(planned, step);
    data.cursor = cursor;
    return data;
  });
  ordered_.push_back(task.get_future());
  const std::scoped_lock lock(mutex_);
  work_.push_back(std::move(task));
  has_work_.notify_one();
}

StepData Loader::prepare(const PlannedStep& planned, int64_t step) const {
  StepData data = {{}, step, {}, planned.token_budget};
  int64_t position = 0;
  for (const std::vector<View>& views : planned.batches) {
    data.add(maker_, views, step, position, world_->data_share());
    position += std::ssize(views);
  }
  return data;
}

void Loader::work(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, stop, [&] { return !work_.empty(); });
    if (stop.stop_requested()) return;
    std::packaged_task<StepData()> task = std::move(work_.front());
    work_.pop_front();
    lock.unlock();
    work_alone();
    task();
  }
}

ValidationSet::ValidationSet(const BatchPlan& plan, const ExampleMaker& maker)
    : maker_(maker), batches_(plan.validation_batches()) {
  int64_t position = 0;
  for (const std::vector<View>& views : batches_) {
    first_positions_.push_back(position);
    position += std::ssize(views);
  }
}

Portion ValidationSet::portion(size_t at, World& world) const {
  Portion portion;
  portion.add(maker_, batches_[at], std::nullopt, first_positions_[at], world.data_share());
  portion.settle(maker_, world);
  return portion;
}

}  // namespace calotype
