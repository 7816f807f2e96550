#include "core/nn/mismatch.h"

#include <cmath>

#include "tests/nn/twins.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

constexpr double kSmallestNorm = 1e-8;

TEST(Mismatch, EqualsItsPlainTwinAtAnyWidthAndSize) {
  for (const int64_t width : {3, 8, 49, 130}) {
    for (const double size : {0.0, 1e-10, 1e-3, 1.0, 1e4}) {  // a new network's velocity is 0
      SCOPED_TRACE(testing::Message() << "width " << width << ", size " << size);
      at::manual_seed(1);
      const Tensor x = size * at::randn({90, width, 2, 2});
      const Tensor target = at::randn_like(x);
      target[1].zero_();
      const Formula formula = [&](const Tensors& in) {
        return error_and_direction(in[0].movedim(1, -1), target.to(in[0].scalar_type()).movedim(1, -1),
                                   kSmallestNorm);
      };
      const Tensors found = differentiated(formula, {x}, at::kFloat);
      const Tensors expected = differentiated(formula, {x}, at::kDouble);
      for (const auto& [own, twin] :
           {std::pair(found[0][0], expected[0][0]), std::pair(found[0][1], expected[0][1]),
            std::pair(found[1], expected[1])})
        EXPECT_TRUE(is_near(own, twin, 1e-6 * twin.abs().max().item<double>()));
    }
  }
}

TEST(Mismatch, WhatIsNotANumberShowsInItsRow) {
  const Tensor x = at::ones({3, 9});
  x[1][8] = NAN;
  EXPECT_TRUE(error_and_direction(x, at::ones({3, 9}), kSmallestNorm)
                  .isnan()
                  .equal(at::tensor({0, 1, 0}).expand({2, 3}) == 1));
}

}  // namespace
}  // namespace calotype::test
