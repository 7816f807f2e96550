#include "core/families/shared/stored_sizes.h"

#include "core/base/text.h"

namespace calotype {

int64_t axis_size(const StoredTensors& weights, const std::string& name, size_t axis) {
  const auto found = weights.find(name);
  return found != weights.end() && axis < found->second.shape.size() ? found->second.shape[axis] : 0;
}

int64_t count_numbered(const StoredTensors& weights, const std::string& before, const std::string& after) {
  int64_t count = 0;
  while (weights.contains(cat(before, count, after))) ++count;
  return count;
}

}  // namespace calotype
