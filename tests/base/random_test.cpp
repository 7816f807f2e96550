#include "core/base/random.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>

namespace calotype::test {
namespace {

TEST(RandomStream, EachPartOfItsKeyMatters) {
  const std::set<uint64_t> firsts = {RandomStream(0, "a", 1, 2).next(), RandomStream(1, "a", 1, 2).next(),
                                     RandomStream(0, "b", 1, 2).next(), RandomStream(0, "a", 2, 1).next(),
                                     RandomStream(0, "a", 1, 3).next(), RandomStream(0, "a", 1, 2).next()};
  EXPECT_EQ(firsts.size(), 5U);
}

TEST(RandomStream, NormalValuesHaveNormalMomentsAcrossPositions) {
  constexpr int kStreams = 40'000;
  std::map<int, double> moments;
  double product = 0;
  for (int position = 0; position < kStreams; ++position) {
    std::vector<float> values(3);
    RandomStream(7, "noise", 1, position).fill_normal(values);
    for (const int power : {1, 2, 4}) {
      for (const float value : values) moments[power] += std::pow(value, power) / (3 * kStreams);
    }
    product += values[0] * values[1] / kStreams;
  }
  EXPECT_NEAR(moments[1], 0, 0.01);
  EXPECT_NEAR(moments[2], 1, 0.015);
  EXPECT_NEAR(moments[4], 3, 0.1);
  EXPECT_NEAR(product, 0, 0.02);
}

TEST(RandomStream, EveryOrderIsEquallyLikely) {
  std::map<std::vector<int>, int> counts;
  for (int epoch = 0; epoch < 6000; ++epoch) {
    std::vector<int> order = {0, 1, 2};
    RandomStream(0, "order", epoch).shuffle(order);
    ++counts[order];
  }
  ASSERT_EQ(counts.size(), 6U);
  for (const auto& [order, count] : counts) EXPECT_NEAR(count, 1000, 100);
}

}  // namespace
}  // namespace calotype::test
