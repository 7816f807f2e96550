#include "core/data/batch_plan.h"

#include <numeric>
#include <span>
#include <unordered_map>

#include "core/base/random.h"

namespace calotype {
namespace {

int64_t divide_up(int64_t total, int64_t part) {
  return (total + part - 1) / part;
}

}  // namespace

BatchPlan::BatchPlan(const Dataset& dataset, const Settings& settings)
    : dataset_(dataset),
      seed_(settings.get("train.seed")),
      batch_size_(settings.get("data.batch_size")),
      accumulate_(settings.get("train.accumulate")) {}

int64_t BatchPlan::steps_per_epoch() const {
  return divide_up(divide_up(dataset_.size(), batch_size_), accumulate_);
}

int64_t BatchPlan::steps_left_in_epoch(const DataCursor& cursor) const {
  return divide_up(static_cast<int64_t>(cursor.batches->size() - cursor.next), accumulate_);
}

PlannedBatches BatchPlan::advance(DataCursor& cursor) const {
  if (cursor.next == cursor.batches->size()) {
    std::vector<int64_t> order(dataset_.size());
    std::iota(order.begin(), order.end(), 0);
    RandomStream(seed_, "order", cursor.epoch + 1).shuffle(order);
    cursor = {cursor.epoch + 1, std::make_shared<PlannedBatches>(cut_into_batches(order))};
  }
  PlannedBatches step;
  while (std::ssize(step) < accumulate_ && cursor.next < cursor.batches->size()) {
    step.push_back((*cursor.batches)[cursor.next++]);
  }
  return step;
}

TensorMap BatchPlan::store(const DataCursor& cursor) const {
  std::vector<int64_t> ids;
  for (const auto& batch : std::span(*cursor.batches).subspan(cursor.next)) {
    for (const int64_t index : batch) ids.push_back(static_cast<int64_t>(dataset_.id(index)));
  }
  return {{"epoch", at::tensor(cursor.epoch)},
          {"dataset_fingerprint", at::tensor(static_cast<int64_t>(dataset_.fingerprint()))},
          {"remaining_ids", at::tensor(ids)}};
}

DataCursor BatchPlan::restore(const TensorMap& stored) const {
  std::unordered_map<uint64_t, int64_t> index_of;
  for (int64_t index = 0; index < dataset_.size(); ++index) index_of[dataset_.id(index)] = index;
  const Tensor& ids = stored.at("remaining_ids");
  std::vector<int64_t> order;
  for (const int64_t id : std::span(ids.const_data_ptr<int64_t>(), ids.numel())) {
    if (const auto found = index_of.find(id); found != index_of.end()) order.push_back(found->second);
  }
  return {stored.at("epoch").item<int64_t>(), std::make_shared<PlannedBatches>(cut_into_batches(order))};
}

bool BatchPlan::dataset_changed_since(const TensorMap& stored) const {
  return stored.at("dataset_fingerprint").item<int64_t>() != static_cast<int64_t>(dataset_.fingerprint());
}

PlannedBatches BatchPlan::cut_into_batches(const std::vector<int64_t>& order) const {
  PlannedBatches batches;
  for (const int64_t index : order) {
    if (batches.empty() || std::ssize(batches.back()) == batch_size_) batches.emplace_back();
    batches.back().push_back(index);
  }
  return batches;
}

}  // namespace calotype
