#include "core/nn/kept_panels.h"

#include "core/nn/fused.h"
#include "tests/nn/twins.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

using fused::KeptPanels;

void use_until_kept(const Tensor& x, const Tensor& weight) {
  for (int use = 0; use <= KeptPanels::kUsesBeforeKeeping; ++use) taken(fused::linear(x, weight, {}));
}

TEST(KeptPanels, ChangeNoBitOfAnyResult) {
  at::manual_seed(1);
  for (const Shape& shape : {Shape{1, 8, 8}, Shape{4, 300, 1100}, Shape{23, 1030, 75}, Shape{301, 2055, 1601},
                             Shape{64, 128, 49}}) {
    const Tensor x = at::randn({shape[0], shape[1]});
    const Tensor weight = at::randn({shape[2], shape[1]});
    const Tensor bias = at::randn({shape[2]});
    const fused::LowRank update = {at::randn({4, shape[1]}), at::randn({shape[2], 4}), 0.5};
    // One row is never paired, so the weight is then kept in both forms.
    const auto work = [&] {
      return at::cat({taken(fused::linear(x, weight, bias, update)),
                      taken(fused::linear(x.slice(0, 0, 1), weight, {}))});
    };
    const Tensor expected = work();
    const KeptPanels kept;
    for (const int threads : {1, 3, 3, 1, 5})
      EXPECT_TRUE(with_threads(threads, work).equal(expected)) << format_shape(shape);
    EXPECT_GE(kept.bytes(), weight.nbytes());
  }
}

TEST(KeptPanels, StayWithinTheirLimitAndLeaveOutWeightsThatComeAndGo) {
  const Tensor x = at::ones({4, 256});
  const Tensors weights = {at::ones({64, 256}), at::ones({64, 256}), at::ones({64, 256})};
  const KeptPanels kept(150'000);
  for (int use = 0; use < 20; ++use)
    EXPECT_EQ(taken(fused::linear(x, at::full({64, 256}, 1.0 * use), {})).max().item<double>(), 256 * use);
  EXPECT_EQ(kept.bytes(), 0);
  for (const Tensor& weight : weights) use_until_kept(x, weight);
  EXPECT_EQ(kept.bytes() / weights[0].nbytes(), 2U);
}

TEST(KeptPanels, AreForgottenAtTheirEnd) {
  const Tensor x = at::ones({4, 16});
  const Tensor weight = at::ones({16, 16});
  {
    const KeptPanels kept;
    use_until_kept(x, weight);
    ASSERT_GT(kept.bytes(), 0);
  }
  weight.fill_(2);
  const KeptPanels later;
  EXPECT_EQ(taken(fused::linear(x, weight, {})).max().item<double>(), 32);
}

}  // namespace
}  // namespace calotype::test
