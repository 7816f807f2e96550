#include "core/run/status.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include "core/base/text.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

class Status : public testing::Test {
 protected:
  Status() {
    create_folders(run.path());
    run.write_identity();
  }

  Workspace workspace;
  RunFolder run{workspace / "run"};
};

TEST_F(Status, LivenessComesFromTheLockAndNotFromAProcessNumber) {
  HeartbeatFile(run).write({.state = RunState::Paused, .pid = ::getpid(), .step = 7, .time = unix_time()});
  EXPECT_EQ(read_status(run).state, RunState::Lost);
  {
    const RunLock lock = RunLock::acquire(run);
    EXPECT_EQ(read_status(run).state, RunState::Paused);
    EXPECT_TRUE(read_status(run).responsive);
    EXPECT_THAT(refusal_of([&] { RunLock::acquire(run); }), testing::HasSubstr("already being trained"));
    HeartbeatFile(run).write({.step = 7, .time = unix_time() - 600});
    EXPECT_FALSE(read_status(run).responsive);
  }
  EXPECT_EQ(read_status(run).state, RunState::Lost);
  EXPECT_EQ(read_status(run).step, 7);
}

TEST_F(Status, ALongOrBrokenReasonStillGetsThrough) {
  HeartbeatFile(run).write(
      {.state = RunState::Failed, .reason = "cause \xff" + std::string(20'000, '"'), .loss = 0.1});
  EXPECT_EQ(read_status(run).state, RunState::Failed);
  EXPECT_THAT(read_status(run).reason, testing::StartsWith("cause"));
}

TEST_F(Status, ATornHeartbeatFallsBackOnTheCheckpoints) {
  workspace.write("run/heartbeat.json", "{\"beat\":{\"sta");
  workspace.write("run/checkpoints/step-00000040/manifest.json", "");
  EXPECT_EQ(read_status(run).state, RunState::Lost);
  EXPECT_EQ(read_status(run).step, 40);
}

TEST_F(Status, RunsElsewhereAreListedWhileTheyExist) {
  const RunFolder at_home(new_run_path("../My Run"));
  EXPECT_EQ(at_home.path().parent_path(), runs_home());
  EXPECT_NE(new_run_path("../My Run"), at_home.path());
  write_file(at_home.identity_file(), "damaged");
  remember_run(run);
  remember_run(run);
  ASSERT_EQ(list_runs().size(), 2U);
  EXPECT_EQ(list_runs()[0].path, run.path());
  EXPECT_EQ(list_runs()[1].state, RunState::Failed);
  fs::remove_all(run.path());
  EXPECT_EQ(list_runs().size(), 1U);
}

}  // namespace
}  // namespace calotype::test
