#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/formats/safetensors.h"
#include "core/run/checkpoint_index.h"
#include "tests/hub/mock_hub.h"
#include "tests/media/pictures.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Published : public testing::Test, protected SmallRun {
 protected:
  /// Repeats one of the authors' runs, and returns how many levels the pictures are off by.
  int distance_from_authors(const std::string& model, const std::string& name,
                            const std::vector<std::string>& flags = {}) {
    const Json settings = read_json_file(reference / "cases.json")["sample"][name];
    const fs::path out = workspace / cat("samples-", ++samplings);
    std::vector<std::string> arguments = {"sample",      model,  "--out",     out,
                                          "--precision", "fp32", "--threads", "1"};
    for (const std::string key : {"seed", "width", "height", "steps", "guidance"})
      arguments.insert(arguments.end(), {"--" + key, settings[key].dump()});
    for (const std::string key : {"guidance_low", "guidance_high"})
      arguments.insert(arguments.end(), {"--set", cat(key, "=", settings[key].dump())});
    for (const Json& label : settings["labels"]) arguments.insert(arguments.end(), {"--label", label.dump()});
    arguments.insert(arguments.end(), {"--set", "solver=" + (name == "plain" ? "ode" : name)});
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    const Outcome outcome = run_calotype(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    int largest = 0;
    for (int64_t index = 0; index < std::ssize(settings["labels"]); ++index) {
      largest = std::max(largest, levels_between(out / (zero_padded(index, 3) + ".png"),
                                                 reference / cat("sample_", name, "_", index, ".png")));
    }
    return largest;
  }

  /// Trains from the published model on its own seven pictures.
  Outcome fine_tune(const std::vector<std::string>& settings) const {
    workspace.write(
        "small.yaml",
        cat("model: {path: ", model.string(), "}\ndata: {path: ", (reference / "data/images").string(),
            ", resolution: 64, batch_size: 4}\n"
            "train: {steps: 2, threads: 1, precision: fp32}\npreview: {every: 0}\n"));
    return train(settings);
  }

  const fs::path reference = source_path("tests/reference/nit");
  const fs::path model = reference / "model";
  int samplings = 0;
};

TEST_F(Published, EverySolverDrawsTheAuthorsPictures) {
  for (const char* name : {"ode", "heun", "sde", "plain"})
    EXPECT_LE(distance_from_authors(model, name), 1) << name;
  EXPECT_GT(distance_from_authors(model, "plain", {"--set", "solver=heun"}), 1);
}

TEST_F(Published, ABareFileTellsItsArchitectureByItsShapes) {
  const fs::path bare =
      workspace.write("bare/model_1000K.safetensors", read_file(model / "model.safetensors"));
  EXPECT_LE(distance_from_authors(bare, "ode", {"--autoencoder", model / "vae"}), 1);
}

TEST_F(Published, AHubNameIsFetchedWithItsAutoencoderAndThenWorksOffline) {
  forget_hub_variables();
  MockHub hub;
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(model)) {
    if (entry.is_regular_file()) files[entry.path().lexically_relative(model)] = read_file(entry.path());
  }
  hub.publish(files);
  ::setenv("HF_ENDPOINT", hub.hub().url().c_str(), 1);
  EXPECT_LE(distance_from_authors("acme/tiny", "plain"), 1);
  EXPECT_FALSE(hub.hub().take_requests().empty());
  ::setenv("HF_HUB_OFFLINE", "1", 1);
  const Outcome tuned = fine_tune({"model.path=acme/tiny"});
  EXPECT_EQ(tuned.status, 0) << tuned.err;
  EXPECT_TRUE(hub.hub().take_requests().empty());
}

TEST_F(Published, AWarmStartKeepsWhatFitsAndReportsTheRest) {
  const Outcome outcome = fine_tune({"optimizer.learning_rate=1e-30"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(
      outcome.err,
      AllOf(HasSubstr("misshapen (1): y_embedder.embedding_table.weight: [1001, 48] instead of [2, 48]"),
            HasSubstr("unexpected (6): projector.0.bias")));
  const StoredTensors before = read_safetensors(model / "model.safetensors").tensors;
  const StoredTensors after = read_safetensors(checkpoint_at(run, 2).weights_file("predictor")).tensors;
  EXPECT_TRUE(std::ranges::equal(before.at("blocks.2.mlp.fc1.weight").bytes,
                                 after.at("blocks.2.mlp.fc1.weight").bytes));
}

TEST_F(Published, WeightsOfAnotherKindAreRefusedWithTheMismatch) {
  const Outcome outcome = train({"model.path=" + (reference / "radio/radio_tiny.pth.tar").string()});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("model.path"), HasSubstr("missing"), HasSubstr("unexpected")));
  EXPECT_FALSE(fs::exists(run.path()));
}

TEST_F(Published, AnExportForTheAuthorsDrawsTheSamePicturesWithTheNullClassAt1000) {
  ASSERT_EQ(fine_tune({"optimizer.learning_rate=0.01"}).status, 0);
  const fs::path out = workspace / "exported";
  const Outcome exported = control("export", {"--format", "nit", "--out", out});
  ASSERT_EQ(exported.status, 0) << exported.err;
  EXPECT_EQ(read_safetensors(out / "model.safetensors").tensors.at("y_embedder.embedding_table.weight").shape,
            (Shape{1001, 48}));
  EXPECT_THAT(read_file(out / "config.yaml"),
              AllOf(HasSubstr("target: nit.models.c2i.nit_model.NiT"), HasSubstr("num_classes: 1000"),
                    HasSubstr("exported/dc-ae")));
  for (const fs::path& source : {run.path(), out}) {
    ASSERT_EQ(run_calotype({"sample", source, "--label", "0", "--steps", "3", "--guidance", "4", "--threads",
                            "1", "--out", source / "drawn.png"})
                  .status,
              0);
  }
  EXPECT_EQ(levels_between(run.path() / "drawn.png", out / "drawn.png"), 0);
  EXPECT_THAT(control("export", {"--format", "nit", "--out", out}).err, HasSubstr("already exists"));
}

TEST_F(Published, AModelOfPixelsExportsOnlyAsAFolder) {
  ASSERT_EQ(train({"train.steps=1"}).status, 0);
  const fs::path out = workspace / "exported";
  EXPECT_THAT(control("export", {"--format", "nit", "--out", out}).err, HasSubstr("Use --format folder"));
  EXPECT_FALSE(fs::exists(out));
  ASSERT_EQ(control("export", {"--format", "folder", "--out", out}).status, 0);
  for (const fs::path& source : {run.path(), out})
    ASSERT_EQ(run_calotype({"sample", source, "--label", "3", "--out", source / "drawn.png"}).status, 0);
  EXPECT_EQ(levels_between(run.path() / "drawn.png", out / "drawn.png"), 0);
}

}  // namespace
}  // namespace calotype::test
