#include <gmock/gmock.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Resume : public testing::Test, protected SmallRun {
 protected:
  /// The final weights of an unbroken run, in a folder of its own.
  std::string unbroken_weights(const std::vector<std::string>& settings) {
    const RunFolder kept = std::exchange(run, RunFolder(workspace / "unbroken"));
    EXPECT_EQ(train(settings).status, 0);
    std::string weights = weights_at(status().step);
    run = kept;
    return weights;
  }

  bool is_mid_save() const {
    std::error_code absent;
    return std::ranges::any_of(fs::directory_iterator(run.checkpoints(), absent),
                               [](const auto& entry) { return is_staging_path(entry.path()); });
  }
};

TEST_F(Resume, AfterKillsAtAnyMomentTheWeightsAreThoseOfAnUnbrokenRun) {
  const std::string expected = unbroken_weights({"train.steps=150", "checkpoint.every=0"});
  const std::vector<std::string> settings = {"train.steps=150", "checkpoint.every=3", "checkpoint.keep=2",
                                             "preview.every=7", "data.workers=3"};
  int torn_saves = 0;
  for (int kill = 0; kill < 12; ++kill) {
    RandomStream random(3, "kill", kill);
    Process trainer(train_command(settings));
    const size_t attempts = events("start").size();
    if (kill < 3) {  // while it claims the folder, and while it loads
      std::this_thread::sleep_for(std::chrono::milliseconds(kill * kill * 20 + 2));
    } else {
      ASSERT_TRUE(eventually([&] { return events("start").size() > attempts; }));
      ASSERT_TRUE(
          reaches_step(std::min<int64_t>(150, status().step + 1 + static_cast<int64_t>(random.below(6)))));
      if (kill % 2 == 1) {
        while (!is_mid_save() && is_alive(status().state)) std::this_thread::yield();
      }
      std::this_thread::sleep_for(std::chrono::microseconds(random.below(1500)));
    }
    trainer.signal(SIGKILL);
    if (trainer.wait().status == 0) break;
    torn_saves += is_mid_save() ? 1 : 0;
    for (const int64_t step : steps_in(run.checkpoints()))
      EXPECT_EQ(checkpoint_at(run, step).find_damage(), std::nullopt);
  }
  ASSERT_EQ(train(settings).status, 0);
  EXPECT_EQ(weights_at(150), expected);
  EXPECT_GT(torn_saves, 0);
  EXPECT_FALSE(is_mid_save());
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(147, 150));
  for (const std::string& line : split(trim(read_file(run.events_file())), '\n'))
    EXPECT_TRUE(Json::accept(line)) << line;
}

TEST_F(Resume, AfterEachStopSignalItIsExactInBf16WithAccumulationAndRecomputation) {
  const std::vector<std::string> settings = {"train.steps=40",     "train.precision=bf16",
                                             "train.accumulate=2", "train.recompute=true",
                                             "train.threads=2",    "checkpoint.every=0"};
  const std::string expected = unbroken_weights(settings);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    const int64_t before = status().step;
    Process trainer(train_command(settings));
    ASSERT_TRUE(reaches_step(before + 2));
    trainer.signal(signal);
    trainer.signal(signal);
    EXPECT_EQ(trainer.wait().status, 0);
    EXPECT_EQ(status().checkpoint_step, status().step);
    if (status().step == 40) break;
    EXPECT_EQ(status().state, RunState::Stopped);
  }
  ASSERT_EQ(control("resume", {"--foreground"}).status, 0);
  EXPECT_EQ(weights_at(40), expected);
  EXPECT_EQ(steps_of("step").size(), 40U);
}

TEST_F(Resume, ADamagedNewestCheckpointFallsBackAndSaysSo) {
  ASSERT_EQ(train().status, 0);
  const std::string expected = weights_at(12);
  const fs::path file = checkpoint_at(run, 12).weights_file("predictor");
  std::string bytes = read_file(file);
  bytes.back() ^= 1;
  write_file(file, bytes);

  EXPECT_THAT(control("sample", {"--label", "0", "--out", workspace / "a.png"}).err,
              HasSubstr("Using step-00000008 instead"));
  EXPECT_THAT(control("inspect").out, HasSubstr("damaged: predictor.safetensors"));
  const Outcome outcome = train();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("step-00000012 is damaged"), HasSubstr("falling back to step-00000008")));
  EXPECT_EQ(weights_at(12), expected);
  EXPECT_EQ(read_file(run.checkpoints() / "damaged-1-step-00000012/predictor.safetensors"), bytes);
  EXPECT_THAT(steps_of("start"), ElementsAre(0, 8));
  EXPECT_EQ(events("step").back()["attempt"], 2);
}

TEST_F(Resume, ChangedSettingsAreShownAndApplied) {
  ASSERT_EQ(train().status, 0);
  const Outcome outcome = train({"train.steps=14", "optimizer.learning_rate=0.25e-3",
                                 "optimizer.schedule=constant", "data.batch_size=3"});
  ASSERT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("train.steps: 12 -> 14"),
                                 HasSubstr("optimizer.learning_rate: 0.001 -> 0.00025")));
  EXPECT_EQ(events("settings_changed").back()["changes"].size(), 4U);
  EXPECT_EQ(events("step").back()["metrics"]["learning_rate"], 0.00025);
  EXPECT_EQ(events("step").back()["samples_seen"], 100);  // 96, and the epoch's last 4 as 3 + 1

  // An edit of the run's own config.yaml counts too.
  std::string text = read_file(run.config_file());
  write_file(run.config_file(), text.replace(text.find("steps: 14"), 9, "steps: 15"));
  EXPECT_THAT(control("resume", {"--foreground"}).err, HasSubstr("train.steps: 14 -> 15"));
  EXPECT_EQ(status().step, 15);
}

TEST_F(Resume, ARefusedChangeLeavesTheRunAsItWas) {
  ASSERT_EQ(train().status, 0);
  const auto contents = [&] {
    return read_file(run.events_file()) + read_file(run.config_file()) + weights_at(12);
  };
  const std::string before = contents();
  for (const auto& [setting, message] : std::map<std::string, std::string>{
           {"model.width=64", "model.width cannot change within a run (model.width: 32 -> 64)"},
           {"train.seed=1", "train.seed cannot change"},
           {"train.steps=5", "train.steps ends the run at step 5, but it has reached step 12"}}) {
    for (const Outcome& outcome : {train({setting}), control("resume", {"--set", setting})}) {
      EXPECT_EQ(outcome.status, 2);
      EXPECT_THAT(outcome.err, HasSubstr(message));
    }
  }
  EXPECT_EQ(contents(), before);
  EXPECT_EQ(status().state, RunState::Finished);
}

TEST_F(Resume, AChangedDatasetIsReportedAndJoinsFromTheNextEpoch) {
  ASSERT_EQ(train({"train.steps=4"}).status, 0);
  EXPECT_THAT(train({"train.epochs=2", "data.max_samples=120"}).err, HasSubstr("The dataset has changed"));
  EXPECT_EQ(events("step")[12]["samples_seen"], 100);
  EXPECT_EQ(events("step").back()["samples_seen"], 220);
  EXPECT_EQ(status().step, 13 + 15);
}

TEST_F(Resume, DivergedWeightsAreNeverSavedAndALowerRateGoesOn) {
  ASSERT_EQ(train({"train.steps=4"}).status, 0);
  const Outcome diverged = train({"optimizer.learning_rate=1e30", "checkpoint.every=1", "checkpoint.keep=1"});
  EXPECT_EQ(diverged.status, 1);
  EXPECT_EQ(status().state, RunState::Failed);
  EXPECT_THAT(status().reason, HasSubstr("Lower optimizer.learning_rate"));
  EXPECT_EQ(steps_of("skipped_step").size(), 5U);
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(4));
  EXPECT_EQ(control("resume", {"--set", "optimizer.learning_rate=1e-3", "--foreground"}).status, 0);
  EXPECT_EQ(status().step, 12);
}

}  // namespace
}  // namespace calotype::test
