#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/formats/safetensors.h"
#include "core/run/checkpoint_index.h"
#include "core/run/preview_index.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Commands : public testing::Test, protected SmallRun {
 protected:
  /// The bytes of one picture, sampled from the run with the given flags.
  std::string sampled(std::vector<std::string> flags) const {
    flags.insert(flags.end(), {"--out", workspace / "sample.png", "--threads", "1"});
    const Outcome outcome = control("sample", flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return read_file(workspace / "sample.png");
  }
};

TEST_F(Commands, TrainingFillsTheRunFolderAsDocumented) {
  const Outcome outcome =
      train({"preview.every=5", "checkpoint.keep=2", "train.precision=auto", "train.device=auto"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("Step 12/12"), HasSubstr(" left")));
  EXPECT_EQ(control("status", {"--json"}).json()["state"], "finished");
  EXPECT_EQ(control("status", {"--json"}).json()["step"], 12);
  EXPECT_THAT(read_file(run.config_file()),
              AllOf(Not(HasSubstr("precision: auto")), Not(HasSubstr("device: auto"))));
  EXPECT_THAT(steps_in(run.checkpoints()), ElementsAre(8, 12));
  EXPECT_THAT(checkpoint_at(run, 12).roles(), ElementsAre("predictor", "predictor_ema"));
  EXPECT_THAT(steps_in(run.previews()), ElementsAre(0, 5, 10, 12));

  const Json first = events("step").front();
  EXPECT_EQ(first["step"], 1);
  EXPECT_EQ(first["attempt"], 1);
  EXPECT_NEAR(first["time"].get<double>(), unix_time(), 3600);
  EXPECT_EQ(first["metrics"]["loss_direction"], 1);  // a fresh network predicts zero
  EXPECT_DOUBLE_EQ(first["metrics"]["learning_rate"], 1e-3 / 3);
  for (const char* metric : {"loss", "grad_norm", "samples_per_second", "memory_bytes"})
    EXPECT_GT(first["metrics"][metric], 0);
  double binned = 0;
  for (int bin = 0; bin < 10; ++bin) {
    const Json& mean = first["loss_by_noise"]["mean"][bin];
    if (!mean.is_null())
      binned += mean.get<double>() * first["loss_by_noise"]["count"][bin].get<double>() / 8;
  }
  EXPECT_NEAR(binned, first["metrics"]["loss"], 1e-5);

  const PreviewIndex preview = PreviewIndex::read(preview_folder(run, 12)).value();
  ASSERT_EQ(preview.frames.size(), 4U);
  EXPECT_EQ(preview.frames.front().noise_level, 1);
  EXPECT_EQ(preview.frames.back().noise_level, 0);
  // A preview is what `sample` draws from the same seed.
  ASSERT_EQ(control("sample", {"--label", "0", "--label", "5", "--steps", "3", "--threads", "1", "--out",
                               workspace / "again", "--trajectory", workspace / "again"})
                .status,
            0);
  for (const std::string& file :
       {preview.samples[1].file, preview.samples[1].state_strip, preview.samples[1].estimate_strip}) {
    EXPECT_EQ(read_file(preview_folder(run, 12) / file), read_file(workspace / "again" / file)) << file;
  }
}

TEST_F(Commands, ALengthInEpochsSeesEverySampleThatOften) {
  ASSERT_EQ(train({"train.epochs=2", "train.accumulate=3"}).status, 0);
  EXPECT_EQ(events("step").size(), 10U);
  EXPECT_EQ(events("step").back()["samples_seen"], 200);
  EXPECT_EQ(events("step").back()["epoch"], 2);
}

TEST_F(Commands, SamplingFollowsItsFlags) {
  ASSERT_EQ(
      train({"data.class_names=a,b,Coat,d,e,f,g,h,i,j", "sample.steps=4", "optimizer.learning_rate=0.01"})
          .status,
      0);
  const std::string usual = sampled({"--label", "2"});
  EXPECT_EQ(sampled({"--label", "coat", "--seed", "0", "--steps", "4", "--weights", "ema"}), usual);
  for (const std::vector<std::string>& flags : std::vector<std::vector<std::string>>{{"--seed", "1"},
                                                                                     {"--weights", "live"},
                                                                                     {"--guidance", "9"},
                                                                                     {"--set", "solver=sde"},
                                                                                     {"--width", "40"}}) {
    EXPECT_NE(sampled({"--label", "2", flags[0], flags[1]}), usual) << flags[0];
  }
  ASSERT_EQ(
      control("sample", {"--label", "1", "--label", "2", "--count", "3", "--out", workspace / "many"}).status,
      0);
  EXPECT_EQ(std::distance(fs::directory_iterator(workspace / "many"), {}), 6);
  EXPECT_TRUE(fs::exists(workspace / "many/005.png"));

  for (const auto& [flags, message] : std::map<std::vector<std::string>, std::string>{
           {{"--label", "10"}, "--label must be from 0 to 9"},
           {{"--label", "Caot"}, "Did you mean 'Coat'?"},
           {{"--prompt", "a coat"}, "reads no prompt"},
           {{"--label", "0", "--steps", "0"}, "--steps must be a whole number from 1"},
           {{"--label", "0", "--count", "-1"}, "--count"},
           {{"--label", "0", "--width", "2"}, "--width must be from 4"},
           {{"--label", "0", "--set", "solvr=ode"}, "Did you mean 'solver'?"}}) {
    std::vector<std::string> arguments = flags;
    arguments.insert(arguments.end(), {"--out", workspace / "refused"});
    const Outcome outcome = control("sample", arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(workspace / "refused"));
  }
}

TEST_F(Commands, BadInputIsRefusedBeforeAnythingIsMade) {
  const std::string cut = read_file(fashion_mnist() / "t10k-images-idx3-ubyte.gz").substr(0, 5000);
  const fs::path torn = workspace.write("data/train-images-idx3-ubyte.gz", cut);
  for (const auto& [setting, message] : std::map<std::string, std::string>{
           {"train.stps=1", "Did you mean 'train.steps'?"},
           {"data.path=/nowhere", "data.path names /nowhere, which does not exist"},
           {"data.path=" + torn.string(), "cut short"},
           {"preview.labels=10", "preview.labels must be from 0 to 9"},
           {"data.class_names=a,b", "data.class_names has 2 names"},
           {"data.path=" + workspace.path().string(), "lies inside the dataset"}}) {
    const Outcome outcome = train({setting});
    EXPECT_EQ(outcome.status, 2) << setting;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(run.path())) << setting;
  }
  EXPECT_THAT(run_calotype({"train", config, "--gpus", "99"}).err, HasSubstr("train.gpus"));
  EXPECT_EQ(run_calotype({"train", config, "--detach", "--set", "preview.labels=10"}).status, 2);
  EXPECT_TRUE(fs::is_empty(runs_home()));
  EXPECT_THAT(run_calotype({"train", config, "--run", workspace / "data"}).err,
              HasSubstr("is not a run folder"));
  EXPECT_EQ(std::distance(fs::directory_iterator(workspace / "data"), {}), 1);
}

TEST_F(Commands, ARunWithoutAFolderIsFoundByItsName) {
  ASSERT_EQ(run_calotype({"train", config, "--set", "train.steps=1"}).status, 0);
  const Json runs = run_calotype({"runs", "--json"}).json();
  ASSERT_EQ(runs.size(), 1U);
  const fs::path folder = runs[0]["path"].get<std::string>();
  EXPECT_EQ(run_calotype({"status", folder.filename(), "--json"}).json()["name"], "small");

  const Json checkpoint = run_calotype({"inspect", folder / "checkpoints/step-00000001", "--json"}).json();
  EXPECT_EQ(checkpoint["weights"]["predictor"]["parameters"],
            run_calotype({"check", config, "--json"}).json()["parameters"]);
  EXPECT_EQ(checkpoint["weights"]["predictor_ema"]["tensors"]["blocks.1.attn.qkv.weight"]["shape"],
            Json({96, 32}));
}

TEST_F(Commands, TheNameInTheListFindsARunUnlessTwoShareIt) {
  ASSERT_EQ(train({"train.steps=1", "train.name=First try"}).status, 0);
  EXPECT_EQ(run_calotype({"status", "First try", "--json"}).json()["path"], run.path().string());
  EXPECT_EQ(run_calotype({"inspect", "First try", "--json"}).json()["kind"], "run");
  EXPECT_THAT(run_calotype({"inspect", "Second try"}).err, HasSubstr("`calotype runs` lists"));
  EXPECT_THAT(run_calotype({"train", run.path()}).err, HasSubstr("Go on with: calotype resume"));

  fs::copy(run.path(), workspace / "copy", fs::copy_options::recursive);
  remember_run(RunFolder(workspace / "copy"));
  const Outcome unsure = run_calotype({"stop", "First try"});
  EXPECT_EQ(unsure.status, 2);
  EXPECT_THAT(unsure.err, AllOf(HasSubstr("2 runs are called"), HasSubstr(run.path().string())));
}

TEST_F(Commands, AScriptsSlipsAreRefusedAndAnsweredInJson) {
  for (const auto& [words, message] : std::map<std::vector<std::string>, std::string>{
           {{"status"}, "RUN is required"},
           {{"status", ""}, "RUN: must not be empty"},
           {{"check", config, "--dump", ""}, "--dump: must not be empty"},
           {{"sweep", config, "--vary", "train.seed=1", "--gpus", ""}, "--gpus: must not be empty"},
           {{"eval", "model", "--count", "0"}, "--count: must be a whole number"},
           {{"check", config, "--dumb=seen"}, "has no flag --dumb. Did you mean '--dump'?"},
           {{"check", config, "--set", "a=1", "b=2", "c=3"}, "did not expect 'b=2 c=3'"},
           {{"stauts"}, "Did you mean 'status'?"}}) {
    std::vector<std::string> arguments = words;
    arguments.emplace_back("--json");
    const Outcome outcome = run_calotype(arguments);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.json()["error"].get<std::string>(), HasSubstr(message));
  }
  EXPECT_THAT(run_calotype({"--json", "runs"}).err, HasSubstr("--json goes after the command"));

  const auto in_shell = [&](const std::string& line) {
    return Process({"/bin/sh", "-c", line, calotype_command({}).front(), config}).wait();
  };
  EXPECT_EQ(in_shell(R"("$0" runs --json >/dev/full)").status, 1);
  EXPECT_THAT(in_shell(R"(cat "$1" | "$0" train /dev/stdin)").err, HasSubstr("is a pipe"));
  EXPECT_THAT(in_shell(R"(cat "$1" | "$0" sweep /dev/stdin --vary train.seed=1)").err,
              HasSubstr("is a pipe"));
}

TEST_F(Commands, EveryCommandExplainsItself) {
  for (const std::string command : {"train", "check", "status", "pause", "resume", "stop", "save", "preview",
                                    "sample", "inspect", "runs", "doctor"}) {
    const Outcome help = run_calotype({command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("Usage: calotype " + command));
    EXPECT_EQ(run_calotype({"help", command}).out, help.out);
    EXPECT_EQ(run_calotype({command, "--no-such-flag"}).status, 2);
  }
  EXPECT_THAT(run_calotype({"trian"}).err, HasSubstr("Did you mean 'train'?"));
  const Outcome missing = control("status", {"--json"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.json()["error"].get<std::string>(), HasSubstr("is not a run folder"));
  EXPECT_EQ(run_calotype({"doctor", "--json"}).json()["problems"], Json::array());
}

}  // namespace
}  // namespace calotype::test
