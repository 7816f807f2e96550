#include "core/train/container.h"

#include <algorithm>
#include <iterator>

namespace calotype {

void Container::add_part(std::string role, std::shared_ptr<Module> module, PartPolicy policy) {
  TORCH_CHECK(!has_part(role), "the model already has a part called ", role);
  TORCH_CHECK(!policy.trained || policy.placement.dtype == at::kFloat, role,
              " is trained, so it must be fp32");
  parts_.push_back({std::move(role), std::move(module), std::move(policy)});
}

void Container::freeze() {
  for (Part& part : parts_) part.policy.is_base = std::exchange(part.policy.trained, false);
}

void Container::load_frozen(const std::string& role, const StoredTensors& stored, at::ScalarType dtype,
                            WeightStorage storage, Piece piece, const std::string& source) {
  Part& frozen = changed_part(role);
  const at::Device device = frozen.policy.placement.device;
  if (piece.count == 1 && storage.needs_unpacking(dtype)) {
    frozen.packed =
        std::make_shared<PackedWeights>(frozen.module, stored, Placement{device, dtype}, storage, source);
  } else {
    load_weights(*frozen.module, stored, {device, storage.dtype, piece}, source);
  }
}

bool Container::has_part(const std::string& role) const {
  return std::ranges::count(parts_, role, &Part::role) > 0;
}

bool Container::is_split() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return part.shards && part.shards->is_split(); });
}

void Container::spread(const std::string& role, ShardingPlan plan) {
  changed_part(role).shards = std::make_shared<Shards>(part(role).module, std::move(plan));
}

const Part& Container::part(const std::string& role) const {
  const auto found = std::ranges::find(parts_, role, &Part::role);
  TORCH_CHECK(found != parts_.end(), "the model has no part called ", role);
  return *found;
}

std::vector<Part> Container::trained_parts() const {
  std::vector<Part> trained;
  std::ranges::copy_if(parts_, std::back_inserter(trained),
                       [](const Part& part) { return part.policy.trained; });
  return trained;
}

int64_t Container::trained_parameter_count() const {
  int64_t count = 0;
  for (const Part& part : trained_parts()) count += part.module->parameter_count();
  return count;
}

}  // namespace calotype
