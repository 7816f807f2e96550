// The data layer through the real `calotype check` and `calotype train`.
#include <csignal>
#include <set>

#include "core/base/paths.h"
#include "core/encoders/dc_ae.h"
#include "core/run/checkpoint_index.h"
#include "tests/data/data_fixture.h"
#include "tests/support/process.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

class DataCommands : public DataFixture {
 protected:
  std::vector<std::string> arguments(std::vector<std::string> words, const Overrides& overrides) const {
    words.insert(words.begin() + 1, config);
    for (const std::string& setting : overrides) words.insert(words.end(), {"--set", setting});
    return words;
  }

  Json check(const Overrides& overrides = {}) const {
    const Outcome outcome = run_calotype(arguments({"check", "--json"}, overrides));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.json();
  }

  Outcome train(const std::string& run, const Overrides& overrides) const {
    return run_calotype(arguments({"train", "--run", workspace / run}, overrides));
  }

  std::vector<Json> events(const std::string& run, const std::string& type) const {
    std::vector<Json> found;
    if (!fs::exists(workspace / run / "events.jsonl")) return found;
    std::vector<std::string> lines = split(read_file(workspace / run / "events.jsonl"), '\n');
    lines.pop_back();
    for (const std::string& line : lines) {
      if (const Json event = parse_json(line, run); event["type"] == type) found.push_back(event);
    }
    return found;
  }

  static std::set<std::string> files_in(const fs::path& folder) {
    std::set<std::string> names;
    for (const auto& entry : fs::recursive_directory_iterator(folder)) {
      if (entry.is_regular_file()) names.insert(entry.path().lexically_relative(folder));
    }
    return names;
  }
};

TEST_F(DataCommands, CheckReportsAndDumpsWhatTheTrainerWillSee) {
  write("cats/a.b.jpg", png_of(gradient(32, 32)));
  write("cats/a.b.txt",
        "\xef\xbb\xbf"
        "a cat\r\n");
  write("cats/a.b-masklabel.png", png_of(gradient(32, 32)));
  write("dogs/wide.png", png_of(gradient(128, 32)));
  write("dogs/cut.png", png_of(gradient(64, 64)).substr(0, 90));
  const std::set<std::string> before = files_in(root);

  const Json report = check();
  EXPECT_EQ(report["samples"], 2);
  EXPECT_EQ(report["captioned"], 1);
  EXPECT_EQ(report["class_names"], Json({"cats", "dogs"}));
  EXPECT_EQ(report["buckets"],
            R"([{"width": 32, "height": 32, "samples": 1}, {"width": 64, "height": 16, "samples": 1}])"_json);
  EXPECT_EQ(
      report["skipped"],
      R"([{"file": "dogs/cut.png", "reason": "its PNG data is cut short or damaged", "source": 0}])"_json);
  EXPECT_GT(report["memory_bytes"], report["checkpoint_bytes"]);

  const Outcome shown = run_calotype(
      arguments({"check", "--dump", workspace / "dump"}, {"data.flip=true", "data.trigger_word=zx"}));
  EXPECT_EQ(shown.status, 0);
  EXPECT_THAT(shown.out, HasSubstr("dogs/cut.png: its PNG data is cut short"));
  EXPECT_THAT(files_in(workspace / "dump"),
              testing::ElementsAre("cats/a.b.jpg-masklabel.png", "cats/a.b.jpg.png", "cats/a.b.jpg.txt",
                                   "dogs/wide.png.png", "dogs/wide.png.txt"));
  EXPECT_EQ(read_image(workspace / "dump/cats/a.b.jpg.png"), gradient(32, 32));
  EXPECT_EQ(read_file(workspace / "dump/cats/a.b.jpg.txt"), "zx, a cat");
  EXPECT_EQ(files_in(root), before);
}

TEST_F(DataCommands, ADumpNeverLandsInTheDataset) {
  add_pictures("data/", 1);
  for (const fs::path& folder : {root / "dump", workspace.path()}) {
    const Outcome outcome = run_calotype(arguments({"check", "--dump", folder}, {}));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("the dataset"));
  }
  const std::string list = "data.path=" + write("list.csv", "file_name\ndata/0.png\n").string();
  EXPECT_EQ(run_calotype(arguments({"check", "--dump", root}, {list})).status, 2);
  EXPECT_THAT(files_in(root), testing::ElementsAre("data/0.png", "list.csv"));
}

TEST_F(DataCommands, ArchiveMembersAndSourcesAreDumpedApart) {
  add_pictures("plain/", 2);
  run_tool({"tar", "-cf", root / "s.tar", "-C", root / "plain", "0.png", "1.png"});
  const std::string sources = cat("data.sources=[{path: ", (root / "s.tar").string(), "}]");
  EXPECT_EQ(run_calotype(arguments({"check", "--dump", workspace / "dump"},
                                   {"data.path=" + (root / "plain/1.png").string(), sources}))
                .status,
            0);
  EXPECT_THAT(files_in(workspace / "dump"),
              testing::AllOf(testing::SizeIs(6),
                             testing::IsSupersetOf({"source-1/1.png.png", "source-2/s.tar.000000.png",
                                                    "source-2/s.tar.000001.png"})));
}

TEST_F(DataCommands, TheStampsTrainUnchangedInFullPacks) {
  const Overrides stamps = {"data.path=" + kStamps.string(), "data.layout=native", "data.resolution=64",
                            "data.pack_tokens=4096",         "data.batch_size=1",  "train.steps=3"};
  const Json report = check(stamps);
  EXPECT_EQ(report["samples"], 796);
  EXPECT_EQ(report["classes"], 16);
  EXPECT_GE(report["pack_fill"], 0.95);
  for (const Json& skipped : report["skipped"])
    EXPECT_THAT(skipped["file"].get<std::string>(), testing::EndsWith(".svg"));

  const Outcome outcome = train("run", stamps);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  ASSERT_EQ(events("run", "step").size(), 3);
  for (const Json& step : events("run", "step")) EXPECT_GE(step["metrics"]["pack_fill"], 0.95);
  EXPECT_EQ(read_json_file(workspace / "run/checkpoints/step-00000003/model.json")["class_names"][0],
            "animals");
}

TEST_F(DataCommands, DoubtfulClassesAreWarnedOf) {
  for (const char* folder : {"Cat/", "cat/", ""}) add_pictures(folder, 1);
  EXPECT_THAT(check()["warnings"].get<std::vector<std::string>>(),
              testing::ElementsAre(HasSubstr("'unlabelled'"), HasSubstr("'Cat' and 'cat' are two classes")));
}

TEST_F(DataCommands, ARunStoppedWhileReadingCanBeResumed) {
  Process trainer(calotype_command(arguments({"train", "--run", workspace / "run"},
                                             {"data.path=" + kStamps.string(), "train.steps=1e9"})));
  ASSERT_TRUE(eventually([&] { return fs::exists(workspace / "run/heartbeat.json"); }));
  trainer.signal(SIGINT);
  EXPECT_EQ(trainer.wait().status, 0);
  EXPECT_EQ(run_calotype({"status", workspace / "run", "--json"}).json()["state"], "stopped");
  const Outcome resumed =
      run_calotype({"resume", workspace / "run", "--foreground", "--set", "train.steps=1"});
  EXPECT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_EQ(events("run", "step").size(), 1);
}

TEST_F(DataCommands, EncodingCanBeStoppedAndGoesOn) {
  add_pictures("", 40);
  // A model to start from, whose description names the fixture's DC-AE.
  ASSERT_EQ(train("start", {"train.steps=1"}).status, 0);
  const CheckpointFolder start = checkpoint_at(RunFolder(workspace / "start"), 1);
  Json model = read_json_file(start.model_file());
  model["autoencoder"] = DcAe::description(source_path("tests/reference/nit/model/vae"));
  write_file(start.model_file(), to_json_text(model));
  fs::remove(start.path() / "manifest.json");
  start.write_manifest(1);
  const Overrides latent = {"model.path=" + start.path().string(), "data.resolution=64", "train.steps=1e9"};
  EXPECT_GT(check(latent)["cache_bytes"], 0);

  Process trainer(calotype_command(arguments({"train", "--run", workspace / "run"}, latent)));
  ASSERT_TRUE(eventually([&] { return fs::exists(user_cache_folder() / "features"); }));
  EXPECT_EQ(run_calotype({"stop", workspace / "run"}).status, 0);
  const Outcome stopped = trainer.wait();
  EXPECT_EQ(stopped.status, 0);
  EXPECT_THAT(stopped.err, HasSubstr("Encoding pictures"));

  const std::string steps = cat("train.steps=", events("run", "step").size() + 2);
  EXPECT_EQ(run_calotype({"resume", workspace / "run", "--foreground", "--set", steps}).status, 0);
  EXPECT_EQ(events("run", "state").back()["state"], "finished");
  EXPECT_EQ(check(latent)["cache_bytes"], 0);
}

TEST_F(DataCommands, AResumedRunEndsWithTheSameBytes) {
  add_pictures("1.5_a/", 7);
  add_pictures("b/", 4);
  const auto steps = [](int count) -> Overrides {
    return {"data.pack_tokens=200", "data.batch_size=1", "data.flip=true", "data.crop=random",
            cat("train.steps=", count)};
  };
  ASSERT_EQ(train("whole", steps(12)).status, 0);
  ASSERT_EQ(train("broken", steps(3)).status, 0);
  ASSERT_EQ(train("broken", steps(12)).status, 0);
  const fs::path weights = "checkpoints/step-00000012/predictor.safetensors";
  EXPECT_TRUE(read_file(workspace / "whole" / weights) == read_file(workspace / "broken" / weights));

  write("b/0.txt", "a new caption");
  EXPECT_THAT(train("broken", steps(13)).err, HasSubstr("The dataset has changed"));
}

TEST_F(DataCommands, AFileThatGoesBadInMidRunIsSkippedAndCounted) {
  add_pictures("", 5);  // with no classes
  Process trainer(calotype_command(arguments({"train", "--run", workspace / "run"}, {"train.steps=1e9"})));
  ASSERT_TRUE(eventually([&] { return !events("run", "step").empty(); }));
  fs::remove(root / "3.png");
  ASSERT_TRUE(eventually([&] { return !events("run", "skipped_file").empty(); }));
  const int64_t noticed = events("run", "skipped_file")[0]["step"];
  ASSERT_TRUE(eventually([&] { return std::ssize(events("run", "step")) > noticed + 10; }));
  EXPECT_EQ(run_calotype({"stop", workspace / "run"}).status, 0);

  const Outcome outcome = trainer.wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("Skipping 3.png: it does not exist"));
  ASSERT_EQ(events("run", "skipped_file").size(), 1);
  EXPECT_EQ(events("run", "skipped_file")[0]["file"], "3.png");
}

}  // namespace
}  // namespace calotype::test
