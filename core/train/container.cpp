#include "core/train/container.h"

#include <algorithm>
#include <iterator>

namespace calotype {

void Container::add_part(std::string role, std::shared_ptr<Module> module, PartPolicy policy) {
  TORCH_CHECK(std::ranges::count(parts_, role, &Part::role) == 0, "the model already has a part called ",
              role);
  TORCH_CHECK(!policy.trained || policy.placement.dtype == at::kFloat, role,
              " is trained, so it must be fp32");
  parts_.push_back({std::move(role), std::move(module), policy});
}

void Container::spread(const std::string& role, ShardingPlan plan) {
  std::ranges::find(parts_, role, &Part::role)->shards =
      std::make_shared<Shards>(part(role).module, std::move(plan));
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
