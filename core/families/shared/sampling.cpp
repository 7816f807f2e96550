#include "core/families/shared/sampling.h"

#include <ATen/CPUGeneratorImpl.h>

#include "core/base/error.h"
#include "core/config/config.h"

namespace calotype {

Tensor seeded_noise(const Shape& shape, int64_t seed) {
  return at::randn(shape, at::detail::createCPUGenerator(seed), at::kFloat);
}

Tensor in_groups(int64_t count, int64_t at_once, const std::function<Tensor(int64_t, int64_t)>& predict) {
  at_once = std::max<int64_t>(1, at_once);
  Tensors groups;
  for (int64_t first = 0; first < count; first += at_once)
    groups.push_back(predict(first, std::min(first + at_once, count)));
  return at::cat(groups);
}

void check_negative_prompt(const SampleRequest& request) {
  if (!request.negative.empty() && from_values<SampleConfig>(request.options).guidance <= 1)
    throw InputError("A negative prompt acts through guidance. Give --guidance above 1.");
}

}  // namespace calotype
