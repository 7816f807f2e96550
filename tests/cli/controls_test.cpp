#include <gmock/gmock.h>

#include <csignal>

#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "core/run/preview_index.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Controls : public testing::Test, protected SmallRun {
 protected:
  void SetUp() override {
    std::vector<std::string> command = train_command({"train.steps=1e9", "checkpoint.every=0"});
    command.emplace_back("--detach");
    const Outcome outcome = Process(command).wait();
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    ASSERT_EQ(outcome.out, run.path().string() + "\n");
    ASSERT_EQ(state(), "running");
    ASSERT_TRUE(reaches_step(2));
  }

  std::string state() const { return control("status", {"--json"}).json()["state"]; }
};

TEST_F(Controls, EachHasTakenEffectWhenItReturns) {
  ASSERT_EQ(control("pause").status, 0);
  EXPECT_EQ(state(), "paused");
  const int64_t step = status().step;
  ASSERT_EQ(control("save").status, 0);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(step));
  ASSERT_EQ(control("preview").status, 0);
  EXPECT_EQ(PreviewIndex::read(preview_folder(run, step))->samples.size(), 2U);
  EXPECT_EQ(state(), "paused");
  EXPECT_EQ(status().step, step);

  ASSERT_EQ(control("resume").status, 0);
  EXPECT_EQ(state(), "running");
  ASSERT_TRUE(reaches_step(step + 2));
  ASSERT_EQ(control("stop").status, 0);
  EXPECT_EQ(state(), "stopped");
  EXPECT_EQ(status().checkpoint_step, steps_of("step").back());
  EXPECT_EQ(control("stop").status, 0);
  EXPECT_EQ(control("pause").status, 2);
}

TEST_F(Controls, ASecondTrainerIsRefusedAndDisturbsNothing) {
  const Outcome second = train();
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.err, HasSubstr(cat("already being trained by process ", status().pid)));
  EXPECT_EQ(control("resume", {"--set", "train.steps=5"}).status, 2);
  EXPECT_TRUE(reaches_step(status().step + 2));
  EXPECT_EQ(events("start").size(), 1U);
}

TEST_F(Controls, AKilledRunIsLostUntilItIsResumed) {
  ASSERT_EQ(control("save").status, 0);
  const int64_t saved = *status().checkpoint_step;
  ASSERT_GT(status().pid, 1);
  ::kill(static_cast<pid_t>(status().pid), SIGKILL);
  ASSERT_TRUE(reaches_state(RunState::Lost));
  EXPECT_EQ(run_calotype({"runs", "--json"}).json()[0]["state"], "lost");

  ASSERT_EQ(control("resume").status, 0);
  EXPECT_EQ(state(), "running");
  EXPECT_THAT(steps_of("start"), ElementsAre(0, saved));
  ASSERT_TRUE(reaches_step(saved + 1));
  ASSERT_EQ(control("stop", {"--force"}).status, 0);
  EXPECT_EQ(state(), "stopped");
  EXPECT_EQ(status().checkpoint_step, saved);
}

TEST_F(Controls, AWaitForAFrozenTrainerIsExplained) {
  const auto trainer = static_cast<pid_t>(status().pid);
  ASSERT_GT(trainer, 1);
  ::kill(trainer, SIGSTOP);
  const fs::path said = workspace.write("said.txt", "");
  Process stop(
      {"/bin/sh", "-c", R"(exec "$0" stop "$1" 2>"$2")", calotype_command({}).front(), run.path(), said});
  EXPECT_TRUE(eventually([&] { return read_file(said).ends_with('\n'); }));
  EXPECT_THAT(read_file(said), HasSubstr(cat("`kill -9 ", trainer, "`")));
  ::kill(trainer, SIGCONT);
  EXPECT_EQ(stop.wait().status, 0);
  EXPECT_EQ(state(), "stopped");
}

TEST_F(Controls, APausedRunStillSavesOnSigterm) {
  ASSERT_EQ(control("pause").status, 0);
  ASSERT_GT(status().pid, 1);
  ::kill(static_cast<pid_t>(status().pid), SIGTERM);
  ASSERT_TRUE(reaches_state(RunState::Stopped));
  EXPECT_EQ(status().checkpoint_step, status().step);
}

}  // namespace
}  // namespace calotype::test
