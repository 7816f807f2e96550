#include "core/families/shared/model_parts.h"

#include "core/base/text.h"

namespace calotype {

PartPolicy trained_on(const Compute& compute) {
  return {.trained = true, .placement = {compute.device, at::kFloat}};
}

int64_t adopt_class_count(ModelDescription& description, std::optional<int64_t> asked,
                          const Settings& settings) {
  if (asked && *asked < description.class_count) {
    settings.refuse("model.classes",
                    cat("must be at least the dataset's ", description.class_count, ", but is ", *asked));
  }
  description.class_count = asked.value_or(description.class_count);
  return description.class_count;
}

int64_t kept_by_blocks(const Workload& batch, int64_t depth, int64_t input, int64_t block) {
  return batch.recompute ? depth * input + 2 * block : (depth + 1) * block;
}

}  // namespace calotype
