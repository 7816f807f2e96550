#pragma once

#include <cstdint>
#include <vector>

namespace calotype::flux2 {

/// The authors' fit of mu, the logarithm of the shift toward noise, for a picture of `tokens` (references not
/// counted). It jumps above 4,300 tokens, as theirs does.
double log_shift(int64_t tokens, int64_t steps);

/// steps + 1 noise levels, falling from 1 to 0.
std::vector<double> noise_schedule(int64_t tokens, int64_t steps);

}  // namespace calotype::flux2
