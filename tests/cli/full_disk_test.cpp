#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "core/run/checkpoint_index.h"
#include "tests/support/needs.h"
#include "tests/support/small_disk.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FullDisk : public testing::Test, protected SmallRun {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(mounted.obstacle());
    run = RunFolder(disk / "run");
  }

  /// Lets the run take a few steps and save, and then takes every free byte.
  void fill_disk_under_run() {
    ASSERT_TRUE(reaches_step(2));
    ASSERT_EQ(control("pause").status, 0);
    ASSERT_EQ(control("save").status, 0);
    saved = status().step;
    File ballast = File::create(disk / "ballast");
    EXPECT_THROW(ballast.write(std::string(size_t{9} << 20, 'x')), IoError);
    ASSERT_EQ(control("resume").status, 0);
    ASSERT_TRUE(reaches_state(RunState::Paused));
  }

  fs::path disk = workspace / "disk";
  SmallDisk mounted{disk, 8};
  int64_t saved = 0;
};

TEST_F(FullDisk, PausesTheRunWhichThenEndsAsIfNothingHadHappened) {
  const std::vector<std::string> settings = {"train.steps=300", "checkpoint.every=50", "checkpoint.keep=1"};
  Process trainer(train_command(settings));
  ASSERT_NO_FATAL_FAILURE(fill_disk_under_run());
  EXPECT_THAT(control("status").out, HasSubstr("The disk is full"));
  for (const char* command : {"save", "stop", "resume"}) {
    const Outcome refused = control(command);
    EXPECT_EQ(refused.status, 1) << command;
    EXPECT_THAT(refused.err, HasSubstr("The disk is full"));
  }
  EXPECT_EQ(status().state, RunState::Paused);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(saved));
  EXPECT_EQ(checkpoint_at(run, saved).find_damage(), std::nullopt);

  fs::remove(disk / "ballast");
  ASSERT_EQ(trainer.wait().status, 0);
  EXPECT_EQ(steps_of("step").size(), 300U);
  const std::string weights = weights_at(300);
  run = RunFolder(workspace / "unbroken");
  ASSERT_EQ(train(settings).status, 0);
  EXPECT_EQ(weights, weights_at(300));
}

TEST_F(FullDisk, SigtermWaitsForRoomAndThenSaves) {
  Process trainer(train_command({"train.steps=1e9", "checkpoint.every=0"}));
  ASSERT_NO_FATAL_FAILURE(fill_disk_under_run());
  const int64_t held = status().step;
  trainer.signal(SIGTERM);
  EXPECT_EQ(control("save").status, 1);
  fs::remove(disk / "ballast");
  EXPECT_EQ(trainer.wait().status, 0);
  EXPECT_EQ(status().checkpoint_step, held);
}

TEST_F(FullDisk, AForcedStopGivesUpOnlyTheUnsavedSteps) {
  Process trainer(train_command({"train.steps=1e9", "checkpoint.every=0"}));
  ASSERT_NO_FATAL_FAILURE(fill_disk_under_run());
  EXPECT_EQ(control("stop", {"--force"}).status, 0);
  EXPECT_EQ(trainer.wait().status, 0);
  EXPECT_EQ(status().state, RunState::Stopped);
  EXPECT_EQ(checkpoint_at(run, saved).find_damage(), std::nullopt);
}

TEST_F(FullDisk, ANewRunIsRefusedAndLeavesNothing) {
  EXPECT_THROW(File::create(disk / "ballast").write(std::string(size_t{9} << 20, 'x')), IoError);
  EXPECT_THAT(train().err, HasSubstr("Free some space"));
  EXPECT_FALSE(fs::exists(run.path()));
}

TEST(FileSizeLimit, HoldsTheRunUntilItIsLiftedAndTheRunResumed) {
  const SmallRun small;
  Process trainer(small.train_command({"train.steps=1e9", "checkpoint.every=0"}));
  ASSERT_TRUE(small.reaches_step(1));
  rlimit limit{100'000, RLIM_INFINITY};
  ASSERT_EQ(::prlimit(trainer.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_EQ(small.control("save").status, 1);
  EXPECT_EQ(small.status().state, RunState::Paused);
  const int64_t held = small.status().step;

  limit.rlim_cur = RLIM_INFINITY;
  ASSERT_EQ(::prlimit(trainer.pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_EQ(small.control("resume").status, 0);
  EXPECT_TRUE(small.reaches_step(held + 1));
}

}  // namespace
}  // namespace calotype::test
