#pragma once

#include "tests/support/tensors.h"

namespace calotype::test {

/// Within `share` of the largest expected entry.
inline testing::AssertionResult is_relatively_near(const Tensor& actual, const Tensor& expected,
                                                   double share = 1e-4) {
  return is_near(actual, expected, share * expected.abs().max().item<double>());
}

}  // namespace calotype::test
