#include "tests/launch/job.h"
#include "tests/support/needs.h"
#include "tests/support/slurm_cluster.h"

namespace calotype::test {
namespace {

class Slurm : public testing::Test, public Job {
 protected:
  void SetUp() override {
    SKIP_WITHOUT(SlurmCluster::obstacle());
    run = RunFolder(workspace / "it's 100%j a $run");
  }

  const SlurmCluster& start(int nodes = 1) { return cluster_.emplace(workspace / "slurm", nodes); }
  std::string job() const { return told()["slurm_job"]; }
  void expect_all_saved() const { EXPECT_EQ(status().checkpoint_step, steps_of("step").back()); }

 private:
  std::optional<SlurmCluster> cluster_;
};

TEST_F(Slurm, AJobWaitsWithItsReasonSurvivesPreemptionAndSavesWhenCancelled) {
  const SlurmCluster& slurm = start();
  const std::string ahead = slurm.occupy("low");
  const Outcome submitted = launch({"--slurm", "--ranks", "2", "--time", "1:30:00", "--detach"}, {kEndless});
  ASSERT_EQ(submitted.status, 0) << submitted.err;
  EXPECT_EQ(submitted.out, run.path().string() + "\n");
  fs::remove(config);
  ASSERT_TRUE(is_told("queued", "is pending: Resources"));
  EXPECT_EQ(slurm.ask({"squeue", "-h", "-j", job(), "-o", "%P %D %C %l"}), "low 1 2 1:30:00");

  slurm.ask({"scancel", ahead});
  const std::vector<pid_t> first = ranks_of_start(1);
  EXPECT_EQ(first.size(), 2);
  const std::string urgent = slurm.occupy("high");
  ASSERT_TRUE(is_told("queued", "is pending"));
  EXPECT_TRUE(have_ended(first));
  expect_all_saved();
  const int64_t step = status().step;

  slurm.ask({"scancel", urgent});
  ranks_of_start(2);
  EXPECT_THAT(steps_of("start"), ElementsAre(0, step));
  slurm.ask({"scancel", job()});
  ASSERT_TRUE(is_told("stopped", "was cancelled"));
  expect_all_saved();
  EXPECT_TRUE(eventually([&] { return slurm.ask({"squeue", "-h"}).empty(); }));
}

TEST_F(Slurm, AWarnedJobRequeuesItselfAndResumeSubmitsItAgain) {
  const SlurmCluster& slurm = start();
  ASSERT_EQ(launch({"--slurm", "--partition", "grace"}, {kEndless}).status, 0);
  ranks_of_start(1);
  const std::string urgent = slurm.occupy("high");
  ASSERT_TRUE(is_told("queued", "is pending"));
  EXPECT_THAT(log(), HasSubstr("is pre-empted"));
  expect_all_saved();
  slurm.ask({"scancel", urgent});
  ranks_of_start(2);
  slurm.ask({"scancel", job()});  // not to be mistaken for the pre-emption before
  ASSERT_TRUE(is_told("stopped", "was cancelled"));

  ASSERT_EQ(control("resume").status, 0);
  ranks_of_start(3);
  EXPECT_EQ(slurm.ask({"squeue", "-h", "-j", job(), "-o", "%P"}), "grace");
  slurm.ask({"scontrol", "update", "PartitionName=grace", "State=DOWN"});
  slurm.ask({"scancel", "--signal=USR1", job()});  // as before the time limit
  ASSERT_TRUE(is_told("queued", "is pending"));
  EXPECT_THAT(log(), HasSubstr("near its time limit"));
  expect_all_saved();
  EXPECT_EQ(control("stop").status, 0);
  EXPECT_TRUE(is_told("stopped", "cancelled while it waited"));
  EXPECT_TRUE(eventually([&] { return slurm.ask({"squeue", "-h"}).empty(); }));
}

TEST_F(Slurm, RefusalsAndCancellationsFromOutsideAreShown) {
  const SlurmCluster& slurm = start();
  for (const auto& [flags, complaint] : {std::pair(Words{"--slurm", "--partition", "nope"}, "partition"),
                                         std::pair(Words{"--slurm", "--gpus-per-node", "2"}, "gres")}) {
    const Outcome outcome = launch(flags);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("sbatch refused"), HasSubstr(complaint)));
    EXPECT_FALSE(fs::exists(run.path()));
  }
  ASSERT_EQ(launch({"--slurm", "--partition", "closed"}).status, 0);
  EXPECT_TRUE(is_told("queued", "PartitionDown"));
  EXPECT_THAT(train().err, HasSubstr("already queued"));
  EXPECT_THAT(control("pause").err, HasSubstr("not running yet"));
  slurm.ask({"scancel", job()});
  EXPECT_TRUE(is_told("stopped", "CANCELLED"));

  const Words unfit = {"--partition", "low", "--set", kUnfitPart};
  ASSERT_EQ(control("resume", unfit).status, 0);
  EXPECT_TRUE(is_told("failed", "parallel.parts"));
  ASSERT_EQ(control("resume", {"--here", "--set", "parallel.parts="}).status, 0);
  EXPECT_TRUE(is_told("finished"));
  EXPECT_EQ(told()["slurm_job"], nullptr);
}

TEST_F(Slurm, SrunAndABatchJobOfTwoNodesTrainTheSameWeights) {
  start(2);
  Words words = command({});
  words.insert(words.begin(), {"srun", "--nodes=1", "--ntasks=2"});
  const Outcome outcome = Process(words).wait();
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(events("start").at(0)["ranks"], 2);
  const std::string by_srun = weights_at(12);

  fs::remove_all(run.path());
  ASSERT_EQ(launch({"--slurm", "--nodes", "2"}).status, 0);
  ASSERT_TRUE(is_told("finished"));
  EXPECT_THAT(read_file(run.output_file()), HasSubstr("Node 1 is calling node 0"));
  EXPECT_EQ(weights_at(12), by_srun);
}

}  // namespace
}  // namespace calotype::test
