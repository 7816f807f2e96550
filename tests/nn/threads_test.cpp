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

}  // namespace
}  // namespace calotype::test
