#include "core/families/catalog.h"
#include "core/launch/slurm.h"
#include "core/launch/sweep.h"
#include "tests/launch/job.h"

namespace calotype::test {
namespace {

class Plan : public testing::Test, public Job {
 protected:
  LaunchPlan plan(LaunchOptions options) const {
    options.config = config;
    return plan_launch(options, family_catalog());
  }

  /// As `calotype resume` would, had the run been trained with `settings`.
  LaunchPlan resumed(const Words& settings, LaunchOptions typed) const {
    create_folders(run.path());
    write_file(run.config_file(), NodeJob::load(config, settings, family_catalog()).settings.to_yaml());
    typed.detach = true;
    return plan_launch(options_to_resume(run, typed, family_catalog()), family_catalog());
  }
};

TEST_F(Plan, FlagsThatMakeNoSenseAreRefusedBeforeAnythingIsMade) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"--ranks 0", "from 1 to"},
      {"--gpus 0,0", "names a GPU twice"},
      {"--gpus 0,1 --ranks 3", "2 GPUs for 3 ranks"},
      {"--gpus 0 --gpus-per-node 1", "Give one"},
      {"--ranks 2 --gpus-per-node 4", "must equal"},
      {"--nodes 2", "needs --master"},
      {"--master a:1", "Add --nodes"},
      {"--nodes 2 --node-rank 2 --master a:1", "at most 1"},
      {"--nodes 2 --master somewhere", "address and a port"},
      {"--nodes 2 --master a:70000", "address and a port"},
      {"--queue --slurm", "exclude each other"},
      {"--queue --nodes 2", "one machine"},
      {"--queue --gpus-per-node 128", "would never come"},
      {"--queue --gpus 127", "names GPU 127"},
      {"--time 10", "Add --slurm"},
      {"--slurm --gpus 0", "Give --gpus-per-node"},
      {"--slurm --sbatch mem=1G", "one whole option"},
      {"--slurm --sbatch --array=1-4", "cannot pass"}};
  for (const auto& [flags, message] : cases) {
    const Outcome outcome = launch(split(flags, ' '));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << flags;
    EXPECT_FALSE(fs::exists(run.path())) << flags;
  }
  for (const char* name : {"RANK", "MASTER_ADDR", "MASTER_PORT"}) ::setenv(name, "1", 1);
  ::setenv("SBATCH_CLUSTERS", "other", 1);
  EXPECT_THAT(launch({"--slurm"}).err, HasSubstr("SBATCH_CLUSTERS would send"));
  ::setenv("WORLD_SIZE", "2", 1);
  EXPECT_THAT(launch({"--ranks", "2"}).err, HasSubstr("one of 2 ranks"));
}

TEST_F(Plan, FlagsWinOverTheConfig) {
  EXPECT_EQ(plan({.overrides = {"parallel.ranks=8"}, .gpus = "3,1"}).job.ranks(), 2);
  EXPECT_THAT(plan({.overrides = {"train.gpus=3,1,2"}, .ranks = 2}).job.gpus(), ElementsAre(3, 1));
  EXPECT_EQ(parse_master("[fd00::1]:5"), std::pair(std::string("fd00::1"), 5));
}

TEST_F(Plan, SlurmIsAskedForTheJobsGpusAndForAWarningThatFitsTheLimit) {
  const auto options = [&](const std::string& time) {
    return sbatch_options(
        plan({.overrides = {"train.device=auto", "train.gpus=4,5", "train.name=a JobState=b"},
              .nodes = 3,
              .route = Route::Slurm,
              .slurm = {.time = time}}),
        run);
  };
  EXPECT_THAT(options("2-0"), testing::IsSupersetOf({"--gres=gpu:2", "--cpus-per-task=8", "--nodes=3",
                                                     "--signal=USR1@120", "--job-name=a_JobState_b"}));
  for (const char* time : {"4", "4:00", "0:04:00", "0-0:4"})
    EXPECT_THAT(options(time), testing::Contains("--signal=USR1@60")) << time;
}

TEST_F(Plan, ResumingForgetsWhatOnlyTheLastLaunchSettled) {
  EXPECT_EQ(resumed({"train.threads=1000"}, {.ranks = 4}).job.settings.get("train.threads"), 0);
  EXPECT_EQ(resumed({"train.threads=1000"}, {}).job.settings.get("train.threads"), 1000);
  const Words given = {"train.device=cuda", "train.gpus=2,3"};
  LaunchRecord{.via = "queue"}.write(run);
  const LaunchPlan anywhere = resumed(given, {.route = Route::Here});
  EXPECT_THAT(anywhere.job.gpus(), testing::IsEmpty());
  EXPECT_EQ(anywhere.job.ranks(), 2);
  LaunchRecord{.via = "queue", .names_gpus = true}.write(run);
  EXPECT_THAT(resumed(given, {.route = Route::Here}).job.gpus(), ElementsAre(2, 3));
}

TEST(Combinations, ValuesAreYamlAndMistakesAreNamed) {
  EXPECT_THAT(combinations({"a=1,'x, $y'", "b=null"}),
              ElementsAre(Words{"a=1", "b=null"}, Words{"a=x, $y", "b=null"}));
  const auto refusal = [](const Words& lists) { return refusal_of([&] { combinations(lists); }); };
  EXPECT_THAT(refusal({"a"}), HasSubstr("key=value"));
  EXPECT_THAT(refusal({"a="}), HasSubstr("no values"));
  EXPECT_THAT(refusal({"a=[1,2"}), HasSubstr("with commas"));
  EXPECT_THAT(refusal({"a=1,1"}), HasSubstr("'1' twice"));
  EXPECT_THAT(refusal({"a=1", "a=2"}), HasSubstr("names a twice"));
  const std::string eight = "=1,2,3,4,5,6,7,8";
  EXPECT_THAT(refusal({"a" + eight, "b" + eight, "c" + eight}), HasSubstr("more than 500"));
}

}  // namespace
}  // namespace calotype::test
