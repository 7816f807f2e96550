#include "core/nn/threads.h"

#include <gtest/gtest.h>
#include <sched.h>

namespace calotype::test {
namespace {

cpu_set_t allowed_cores() {
  cpu_set_t cores;
  EXPECT_EQ(::sched_getaffinity(0, sizeof cores, &cores), 0);
  return cores;
}

TEST(Threads, OneThatLeavesACoreMayStillUseAllItsCores) {
  const cpu_set_t before = allowed_cores();
  cpu_set_t one{};
  CPU_SET(::sched_getcpu(), &one);
  for (const cpu_set_t& cores : {one, before}) {
    ASSERT_EQ(::sched_setaffinity(0, sizeof cores, &cores), 0);
    leave_core(::sched_getcpu());
    const cpu_set_t after = allowed_cores();
    EXPECT_TRUE(CPU_EQUAL(&after, &cores));
  }
}

TEST(Threads, OneThatLeavesACoreIsOnAnother) {
  const cpu_set_t cores = allowed_cores();
  if (CPU_COUNT(&cores) < 2) GTEST_SKIP() << "needs two cores";
  // The scheduler may move it back, or away, at any time; but seldom.
  constexpr int kTrials = 20;
  int moves = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const int core = ::sched_getcpu();
    leave_core(core);
    moves += ::sched_getcpu() != core ? 1 : 0;
  }
  EXPECT_GT(moves, kTrials / 2);
}

}  // namespace
}  // namespace calotype::test
