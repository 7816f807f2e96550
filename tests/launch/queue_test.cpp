#include "core/launch/queue.h"

#include <csignal>

#include "tests/launch/job.h"

namespace calotype::test {
namespace {

class Queue : public testing::Test, public Job {
 protected:
  ~Queue() override {
    run_calotype({"queue", "clear"});
    for (const QueueEntry& entry : read_queue()) run_calotype({"stop", entry.run, "--force"});
  }

  /// Takes over the fixture's `run` with a new job in the queue.
  RunFolder add(const std::string& name, const Words& settings = {}, Words flags = {}) {
    run = RunFolder(workspace / name);
    flags.emplace_back("--queue");
    const Outcome outcome = launch(flags, settings);
    EXPECT_EQ(outcome.out, run.path().string() + "\n") << outcome.err;
    return run;
  }

  Outcome sweep(Words flags) const {
    flags.insert(flags.begin(), {"sweep", config});
    return run_calotype(flags);
  }

  static Words listed() {
    Words rows;
    for (const Json& job : run_calotype({"queue", "--json"}).json()["jobs"].get<std::vector<Json>>())
      rows.push_back(cat(fs::path(job["path"].get<std::string>()).filename().string(), " ",
                         job["state"].get<std::string>(), " ", job["position"]));
    return rows;
  }
};

TEST_F(Queue, JobsRunOneAtATimeInOrderPastFailedKilledAndRemovedOnes) {
  const RunFolder first = add("first", {kEndless});
  const pid_t trainer = ranks_of_start(1).at(0);
  const RunFolder refused = add("refused", {kUnfitPart});
  const RunFolder killed = add("killed");
  const RunFolder removed = add("removed");
  const RunFolder last = add("last", {}, {"--ranks", "2"});
  fs::remove(config);
  EXPECT_THAT(listed(), ElementsAre("first running null", "refused queued 1", "killed queued 2",
                                    "removed queued 3", "last queued 4"));
  EXPECT_THAT(read_status(refused).reason, HasSubstr("after first"));
  EXPECT_THAT(run_calotype({"queue"}).out, AllOf(HasSubstr("running"), HasSubstr(last.path().string())));
  EXPECT_THAT(control("save").err, HasSubstr("not running yet"));
  EXPECT_THAT(control("resume").out, HasSubstr("already queued"));
  EXPECT_EQ(run_calotype({"queue", "remove", first.path()}).status, 2);
  EXPECT_EQ(run_calotype({"queue", "remove", removed.path()}).status, 0);
  EXPECT_EQ(read_status(removed).state, RunState::Stopped);
  ::kill(static_cast<pid_t>(read_status(killed).pid), SIGKILL);

  ::kill(trainer, SIGKILL);
  ASSERT_TRUE(is_told("finished"));
  EXPECT_EQ(events("start").at(0)["ranks"], 2);
  EXPECT_EQ(read_status(first).state, RunState::Failed);
  EXPECT_EQ(read_status(refused).state, RunState::Failed);
  EXPECT_THAT(read_status(refused).reason, HasSubstr("parallel.parts"));
  EXPECT_EQ(read_status(killed).state, RunState::Lost);
  EXPECT_FALSE(fs::exists(removed.events_file()));

  ASSERT_EQ(run_calotype({"resume", first.path()}).status, 0);
  ASSERT_EQ(run_calotype({"resume", killed.path()}).status, 0);
  EXPECT_THAT(listed(), ElementsAre("first running null", "killed queued 1"));
  EXPECT_EQ(run_calotype({"queue", "clear"}).out, "Removed 1 waiting job.\n");
  EXPECT_THAT(listed(), ElementsAre("first running null"));
}

TEST_F(Queue, ASweepRunsEveryCombinationOneAfterTheOther) {
  const Outcome outcome =
      sweep({"--vary", "train.seed=1,2", "--vary", "optimizer.betas=[0.9,0.95],[0.8,0.99]", "--runs",
             workspace / "all", "--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json runs = outcome.json();
  ASSERT_EQ(runs.size(), 4);
  double last_end = 0;
  for (const Json& made : runs) {
    run = RunFolder(made["path"].get<std::string>());
    ASSERT_TRUE(is_told("finished"));
    EXPECT_GE(events("start").at(0)["time"], last_end);
    last_end = events("state").back()["time"];
  }
  EXPECT_EQ(run.path(), workspace / "all/004");
  EXPECT_EQ(status().name, "small seed=2 betas=[0.8, 0.99]");
  EXPECT_THAT(read_file(run.config_file()), AllOf(HasSubstr("seed: 2"), HasSubstr("betas: [0.8, 0.99]")));
  EXPECT_THAT(sweep({"--vary", "train.seed=1", "--runs", workspace / "all"}).err, HasSubstr("001 exists"));
}

TEST_F(Queue, ASweepWithOneBadCombinationQueuesNothing) {
  const Outcome outcome = sweep({"--vary", "train.seed=1,2", "--vary", "optimizer.learning_rate=1e-3,-1"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("With train.seed=1 optimizer.learning_rate=-1"));
  EXPECT_THAT(sweep({"--vary", "parallel.ranks=1,2", "--ranks", "2"}).err,
              HasSubstr("overrules parallel.ranks"));
  EXPECT_EQ(sweep({"--vary", "train.seed=1,2", "--dry-run"}).out, "train.seed=1\ntrain.seed=2\n");
  EXPECT_TRUE(list_runs().empty());
}

/// The queue's own files and locks, with a list of GPUs in place of the driver's.
class QueueGpus : public testing::Test {
 protected:
  QueueGpus() {
    for (int64_t index = 0; index < 4; ++index) gpus.push_back({.index = index, .bus = cat("bus ", index)});
  }

  static std::unique_ptr<QueuePlace> wanting(int64_t count, const std::vector<int64_t>& named = {}) {
    return std::make_unique<QueuePlace>(QueueEntry{"run", count, named});
  }

  /// The GPUs that it gets, or why it must wait.
  std::string turn(const std::unique_ptr<QueuePlace>& place) {
    return place->try_to_start([&] { return gpus; }) ? to_json_text(place->entry().gpus) : place->reason();
  }

  Workspace workspace;
  std::vector<GpuFacts> gpus;
};

TEST_F(QueueGpus, NoGpuIsGivenTwiceAndASmallJobDoesNotOvertakeALargeOne) {
  gpus[1].is_busy = true;
  auto first = wanting(2);
  const auto large = wanting(3);
  const auto small = wanting(1);
  EXPECT_EQ(turn(first), "[0,2]");
  EXPECT_EQ(turn(large), "Waiting for 3 GPUs: 1 free, 1 busy with work from outside the queue.");
  EXPECT_THAT(turn(small), HasSubstr("Behind 1 waiting job"));
  EXPECT_EQ(turn(wanting(0)), "[]");
  first.reset();
  EXPECT_EQ(turn(large), "[0,2,3]");
  EXPECT_THAT(turn(small), HasSubstr("0 free"));
  gpus[1].is_busy = false;
  EXPECT_EQ(turn(small), "[1]");
}

TEST_F(QueueGpus, AJobThatNamesItsGpusHoldsUpOnlyThose) {
  auto first = wanting(1, {0});
  const auto second = wanting(2, {1, 0});
  const auto other = wanting(1, {3});
  const auto any = wanting(1);
  EXPECT_EQ(turn(first), "[0]");
  EXPECT_THAT(turn(second), HasSubstr("[1,0]: 1 free"));
  EXPECT_EQ(turn(other), "[3]");
  EXPECT_EQ(turn(any), "[2]");
  first.reset();
  EXPECT_EQ(turn(second), "[1,0]");
}

TEST_F(QueueGpus, JobsThatNumberGpusDifferentlyStillDoNotShareOne) {
  const auto first = wanting(1);
  EXPECT_EQ(turn(first), "[0]");
  gpus = {{.index = 0, .bus = "bus 3"}, {.index = 1, .bus = "bus 0"}};
  EXPECT_THAT(turn(wanting(2)), HasSubstr("1 free"));
  EXPECT_EQ(turn(wanting(1)), "[0]");
}

}  // namespace
}  // namespace calotype::test
