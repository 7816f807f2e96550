#include "core/nn/noise.h"

#include <gtest/gtest.h>

namespace calotype::test {
namespace {

TEST(Noise, IsTheStreamsOwnButForARareLastBit) {
  int64_t unequal = 0;
  for (const size_t count : {0, 1, 2, 7, 256, 257, 784, 2'000'001}) {
    const RandomStream stream(3, "noise", 5, static_cast<int64_t>(count));
    std::vector<float> expected(count);
    std::vector<float> found(count);
    RandomStream(stream).fill_normal(expected);
    fill_noise(stream, found);
    for (size_t at = 0; at < count; ++at) {
      if (found[at] == expected[at]) continue;
      ASSERT_FLOAT_EQ(found[at], expected[at]) << at << " of " << count;
      ++unequal;
    }
  }
  EXPECT_LE(unequal, 2);
}

}  // namespace
}  // namespace calotype::test
