#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/run/checkpoint_index.h"
#include "tests/support/process.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

/// A run of two steps on 100 pictures, measured with a DINOv2 of random weights.
class EvalCommand : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    space = std::make_unique<Workspace>();
    const fs::path config = space->write(
        "config.yaml", cat("model: {family: nit, preset: tiny}\ndata: {path: ", held_out().string(),
                           ", resolution: 16, batch_size: 4, max_samples: 100}\n",
                           "train: {steps: 2, threads: 1}\npreview: {every: 0}\n"));
    const Outcome trained = run_calotype({"train", config, "--run", *space / "run"});
    if (trained.status != 0) throw std::runtime_error(trained.err);
  }
  static void TearDownTestSuite() { space.reset(); }

  static fs::path held_out() { return fashion_mnist() / "t10k-images-idx3-ubyte.gz"; }
  static fs::path checkpoint() { return *space / "run/checkpoints/step-00000002"; }

  static Outcome eval(std::vector<std::string> flags, const fs::path& model = *space / "run") {
    for (const auto& [flag, value] :
         std::map<std::string, std::string>{{"--count", "6"},
                                            {"--steps", "2"},
                                            {"--threads", "1"},
                                            {"--features", source_path("tests/reference/nit/dinov2")}}) {
      if (std::ranges::count(flags, flag) == 0) flags.insert(flags.end(), {flag, value});
    }
    flags.insert(flags.begin(), {"eval", model});
    return run_calotype(flags);
  }

  static inline std::unique_ptr<Workspace> space;
};

TEST_F(EvalCommand, ResultsAreRepeatableAndLieBesideAnIntactCheckpoint) {
  const Outcome outcome = eval({"--json"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json report = outcome.json();
  EXPECT_GT(report["frechet_distance"].get<double>(), 0);
  EXPECT_EQ(report["data_size"], 100);
  EXPECT_EQ(report["data_count"], 6);
  ASSERT_EQ(report["nearest"].size(), 6U);
  EXPECT_LE(report["nearest"][0]["distance"], report["nearest"][5]["distance"]);
  EXPECT_THAT(report["nearest"][0]["picture"].get<std::string>(), HasSubstr("t10k-images"));

  const fs::path stored = report["report"].get<std::string>();
  EXPECT_EQ(stored.parent_path(), checkpoint().string() + ".eval");
  EXPECT_EQ(read_json_file(stored), report);
  EXPECT_THAT(read_file(report["sheet"].get<std::string>()), testing::StartsWith("\x89PNG"));
  EXPECT_EQ(CheckpointFolder(checkpoint()).find_damage(), std::nullopt);
  EXPECT_EQ(newest_intact_checkpoint(RunFolder(*space / "run")).intact->path(), checkpoint());

  EXPECT_EQ(eval({"--json"}, checkpoint()).json(), report);
  const Json reseeded = eval({"--json", "--seed", "1"}).json();
  EXPECT_NE(reseeded["frechet_distance"], report["frechet_distance"]);
  EXPECT_NE(reseeded["report"], report["report"]);
}

TEST_F(EvalCommand, OtherDataSizesAndPlaces) {
  const Outcome outcome =
      eval({"--data", held_out(), "--data-count", "4", "--width", "32", "--out", *space / "out"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("6 samples with 4 of 10,000"), HasSubstr((*space / "out").string())));
}

TEST_F(EvalCommand, BadInputIsRefused) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"--count", "1"}, "--count"},
      {{"--data", *space / "absent"}, "does not exist"},
      {{"--features", source_path("tests/reference/nit/radio/hf")}, "model_type"},
      {{"--out", *space / "config.yaml/out"}, "--out"}};
  for (const auto& [flags, cause] : cases) {
    const Outcome outcome = eval(flags);
    EXPECT_EQ(outcome.status, 2) << flags[0];
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace calotype::test
