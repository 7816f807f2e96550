#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/media/image_writer.h"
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

TEST_F(EvalCommand, FeaturesOfAnotherSizeMakeAnotherReport) {
  const Json usual = eval({"--json"}).json();
  const Json small = eval({"--json", "--feature-size", "56"}).json();
  EXPECT_FALSE(usual.contains("feature_size"));
  EXPECT_EQ(small["feature_size"], 56);
  EXPECT_NE(small["frechet_distance"], usual["frechet_distance"]);
  EXPECT_NE(small["report"], usual["report"]);
  const Outcome odd = eval({"--feature-size", "57"});
  EXPECT_EQ(odd.status, 2);
  EXPECT_THAT(odd.err, HasSubstr("--feature-size must be a multiple of"));
}

TEST_F(EvalCommand, OtherDataSizesAndPlaces) {
  const Outcome outcome =
      eval({"--data", held_out(), "--data-count", "4", "--width", "32", "--out", *space / "out"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("6 samples with 4 of 10,000"), HasSubstr((*space / "out").string())));
}

TEST_F(EvalCommand, ClassFoldersAreMatchedByNameAndHeldOutPicturesAreLeftOut) {
  for (int picture = 0; picture < 8; ++picture) {
    const Image image =
        Image::filled(picture % 2 == 0 ? 32 : 16, picture % 2 == 0 ? 16 : 32, 3, 30 * picture);
    const std::string name = cat(picture < 4 ? "cats/" : "dogs/", picture, ".png");
    space->write("pets/" + name, encode_image(image, name));
    space->write(cat("wild/", picture < 4 ? "dogs/" : "wolves/", picture, ".png"), encode_image(image, name));
  }
  const fs::path run = *space / "pets-run";
  const fs::path config = space->write("pets.yaml",
                                       "model: {family: nit, preset: tiny}\ntrain: {steps: 1, threads: 1}\n"
                                       "data: {path: pets, resolution: 32, layout: native, batch_size: 2,\n"
                                       "       validation_fraction: 0.5}\npreview: {every: 0}\n");
  const Outcome trained = run_calotype({"train", config, "--run", run});
  ASSERT_EQ(trained.status, 0) << trained.err;

  EXPECT_LT(eval({"--json"}, run).json().at("data_size"), 8);
  EXPECT_EQ(eval({"--json", "--data", *space / "pets"}, run).json().at("data_size"), 8);
  const Outcome refused = eval({"--data", *space / "wild"}, run);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("'wolves'"));
  EXPECT_THAT(eval({"--out", *space / "pets/results"}, run).err, HasSubstr("inside the dataset"));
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
