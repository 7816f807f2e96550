#include "core/parallel/verdict.h"

#include <gmock/gmock.h>

namespace calotype::test {
namespace {

using testing::HasSubstr;

constexpr double kNow = 100;
constexpr double kTimeout = 10;

class LostRanks : public testing::Test {
 protected:
  std::string cause() const { return find_lost_rank(ranks, kNow, kTimeout).value_or(Verdict{}).cause; }

  /// Alive, and all long at the same collective.
  std::vector<RankSigns> ranks{3, {.host = "node", .collectives = 7, .heard_at = kNow, .moved_at = 0}};
};

TEST_F(LostRanks, ALongStepOfAllRanksIsNoHang) {
  EXPECT_EQ(cause(), "");
}

TEST_F(LostRanks, TheRankThatOthersWaitForIsNamedOnceTheDeadlineHasPassed) {
  ranks[0].collectives = ranks[2].collectives = 8;
  ranks[2].moved_at = kNow - kTimeout + 1;
  EXPECT_EQ(cause(), "");
  ranks[2].moved_at = kNow - kTimeout - 1;
  EXPECT_THAT(cause(), HasSubstr("Rank 1 on node hung: it has kept the others waiting for 10 s"));
}

TEST_F(LostRanks, ASilentRankIsNamedThoughAnotherLagsBehind) {
  ranks[1].collectives = 6;
  ranks[2].heard_at = kNow - kTimeout - 1;
  EXPECT_THAT(cause(), HasSubstr("Rank 2 on node hung: it has given no sign of life"));
}

TEST_F(LostRanks, ABrokenLineNeedsNoDeadline) {
  ranks[1].is_connected = false;
  EXPECT_THAT(cause(), HasSubstr("Rank 1 on node ended"));
}

}  // namespace
}  // namespace calotype::test
