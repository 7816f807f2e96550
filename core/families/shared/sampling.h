#pragma once

#include "core/train/model.h"

namespace calotype {

/// One draw for a whole request, in fp32 on the CPU, so that a seed gives the same noise on any device.
Tensor seeded_noise(const Shape& shape, int64_t seed);

/// Samples do not interact, so they can pass through a network a few at a time: `at_once`, or at least one.
/// `predict` takes the first of a group and its end. Its results are joined.
Tensor in_groups(int64_t count, int64_t at_once, const std::function<Tensor(int64_t, int64_t)>& predict);

/// Throws InputError if there is a negative prompt, but no guidance for it to act through.
void check_negative_prompt(const SampleRequest& request);

}  // namespace calotype
