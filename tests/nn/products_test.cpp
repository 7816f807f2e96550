#include "core/nn/products.h"

#include <cmath>

#include "core/base/random.h"
#include "tests/nn/twins.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

Tensor product_of(const Tensor& left, const Tensor& right, bool may_pair, const Tensor& bias = {}) {
  fused::Products products(may_pair);
  Tensor result = products.add(left, right, bias);
  products.run();
  return result;
}

/// The same values, with dense columns.
Tensor by_columns(const Tensor& matrix) {
  return matrix.t().contiguous().t();
}

/// Of each value, as a share of its row's length times its column's.
Tensor product_errors(const Tensor& result, const Tensor& left, const Tensor& right) {
  const Tensor a = left.to(at::kDouble);
  const Tensor b = right.to(at::kDouble);
  return (result - a.mm(b)).abs() / a.norm(2, 1).outer(b.norm(2, 0));
}

double typical_error(const Tensor& result, const Tensor& left, const Tensor& right) {
  return product_errors(result, left, right).square().mean().sqrt().item<double>();
}

TEST(Products, EveryEdgeAndLayoutIsRightAndAlikeOnAnyThreads) {
  at::manual_seed(1);
  RandomStream random(1, "sizes");
  std::vector<Shape> sizes = {{50, 1030, 1600}, {48, 259, 48},  {301, 2055, 49},
                              {3, 1100, 200},   {23, 300, 130}, {773, 300, 16},
                              {200, 530, 32},   {160, 70, 21},  {160, 70, 4}};
  const auto size = [&] { return static_cast<int64_t>(40 + random.below(300)); };
  for (int trial = 0; trial < 30; ++trial) sizes.push_back({size(), size(), size()});
  for (size_t trial = 0; trial < 4 * sizes.size(); ++trial) {
    const Shape& shape = sizes[trial / 4];
    SCOPED_TRACE(testing::Message() << format_shape(shape) << ", layout " << trial % 4);
    const auto laid = [](const Tensor& matrix, bool is_turned) {
      return is_turned ? by_columns(matrix) : matrix;
    };
    const Tensor left = laid(at::randn({shape[0], shape[1]}), trial % 2 == 1);
    const Tensor right = laid(at::randn({shape[1], shape[2]}), trial % 4 >= 2);
    const Tensor bias = at::randn({shape[2]});
    for (const bool may_pair : {false, true}) {
      const auto work = [&] { return product_of(left, right, may_pair, bias); };
      const Tensor alone = with_threads(1, work);
      EXPECT_LT(product_errors(alone.to(at::kDouble) - bias, left, right).max().item<double>(), 5e-7);
      EXPECT_TRUE(alone.equal(with_threads(5, work)));
    }
  }
}

TEST(Products, PairsRoundLittleWorseThanLibTorch) {
  at::manual_seed(2);
  const Tensor normal = at::randn({200, 768});
  const Tensor weight = at::randn({768, 256});
  const auto powers = [](const Shape& shape) { return at::pow(10, 24 * at::rand(shape) - 12); };
  const std::map<std::string, std::pair<Tensor, Tensor>> cases = {
      {"normal", {normal, weight}},
      {"rows_and_columns_of_any_size", {normal * powers({200, 1}), weight * powers({1, 256})}},
      {"like_neighbours", {1 + 0.01 * normal, weight}},
      {"heavy_tails", {normal.pow(5), weight}},
      {"softmax", {at::softmax(3 * normal, 1), weight}}};
  for (const auto& [name, factors] : cases) {
    const auto& [left, right] = factors;
    const double ratio = typical_error(product_of(left, right, true), left, right) /
                         typical_error(left.mm(right), left, right);
    RecordProperty(name, std::to_string(ratio));
    EXPECT_LT(ratio, 3) << name;
  }
}

// Plain sums of such rows round only a few times. Pairs do not gain by that, but must not lose.
TEST(Products, PairsRoundANarrowPeakLittleWorseThanLibTorchDoesADenseRow) {
  at::manual_seed(4);
  const Tensor dense = at::randn({200, 768});
  const Tensor peaks = at::exp(-(at::arange(768) - 3.7 * at::arange(200).unsqueeze(1)).square() / 2);
  const Tensor weight = at::randn({768, 256});
  for (const Tensor& left : {peaks, by_columns(peaks)}) {
    const double error = typical_error(product_of(left, weight, true), left, weight);
    const double of_dense = error / typical_error(dense.mm(weight), dense, weight);
    RecordProperty("of_a_dense_row", std::to_string(of_dense));
    RecordProperty("of_the_peak", std::to_string(error / typical_error(left.mm(weight), left, weight)));
    EXPECT_LT(of_dense, 3);
  }
}

TEST(Products, PairsTakeFactorsWhoseSquaresAreOutOfRange) {
  at::manual_seed(5);
  const Tensor large = 1e34 * at::randn({64, 300});
  const Tensor small = 1e-30 * at::randn({300, 64});
  for (const auto& [left, right] : {std::pair(large, small), std::pair(small.t(), large.t())})
    EXPECT_LT(product_errors(product_of(left, right, true), left, right).max().item<double>(), 5e-7);
}

TEST(Products, PairsKeepZerosExactAndWhatIsNotFiniteInItsColumn) {
  at::manual_seed(6);
  const Tensor left = at::randn({64, 64});
  const Tensor right = at::randn({64, 64});
  const Tensor before = product_of(left, right, true);
  for (const int64_t first : {2, 10}) {  // in each half of a panel
    const Tensor changed = right.clone();
    changed.select(1, first).zero_();
    changed[5][first + 1] = NAN;
    changed[63][first + 2] = INFINITY;
    const Tensor result = product_of(left, changed, true);
    EXPECT_FALSE(result.select(1, first).any().item<bool>());
    EXPECT_FALSE(result.slice(1, first + 1, first + 3).isfinite().any().item<bool>());
    EXPECT_TRUE(result.slice(1, 0, first).equal(before.slice(1, 0, first)));
    EXPECT_TRUE(result.slice(1, first + 3).equal(before.slice(1, first + 3)));
  }
}

TEST(Products, PairsKeepZerosExactAndWhatIsNotFiniteInItsRow) {
  at::manual_seed(3);
  Tensor left = at::randn({64, 64});
  Tensor right = at::randn({64, 64});
  const Tensor before = product_of(left, right, true);
  left[3].zero_();
  left[10][5] = NAN;
  left[11][63] = INFINITY;
  right.select(1, 9).zero_();
  for (const Tensor& factor : {left, by_columns(left)}) {
    const Tensor result = product_of(factor, right, true);
    EXPECT_FALSE(result[3].any().item<bool>());
    EXPECT_FALSE(result.slice(0, 10, 12).isfinite().any().item<bool>());
    EXPECT_FALSE(result.slice(0, 12).select(1, 9).any().item<bool>());
    EXPECT_TRUE(result.slice(0, 12).isfinite().all().item<bool>());
  }
  EXPECT_TRUE(
      product_of(left, right, true).slice(0, 12).slice(1, 10).equal(before.slice(0, 12).slice(1, 10)));
}

}  // namespace
}  // namespace calotype::test
