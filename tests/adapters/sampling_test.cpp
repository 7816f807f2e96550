// `calotype sample` against the pictures that diffusers drew.
#include "tests/adapters/klein_run.h"
#include "tests/hub/mock_hub.h"

namespace calotype::test {
namespace {

class Sampling : public KleinRun {
 protected:
  int levels_off(const std::string& source, const std::string& picture, const Words& flags = {}) {
    return levels_between(draw(source, flags_of(picture) + flags), fixture_picture(picture));
  }
};

TEST_F(Sampling, ADistilledModelDrawsFromText) {
  EXPECT_LE(levels_off(model, "sample"), 2);
}

TEST_F(Sampling, ABaseModelIsGuided) {
  EXPECT_LE(levels_off(copy_model("guided", false), "sample_cfg"), 2);
}

TEST_F(Sampling, ReferencesAreEdited) {
  EXPECT_LE(levels_off(model, "sample_ref"), 2);
}

TEST_F(Sampling, LorasAddUpByTheirStrengths) {
  ASSERT_GT(levels_between(fixture_picture("sample"), fixture_picture("sample_lora")), 10);
  EXPECT_LE(levels_off(model, "sample_lora", {"--lora", fixture_lora}), 2);
  // The same adapter in two forms: (1.5 + 2.5) / 4.
  EXPECT_LE(levels_off(model, "sample_lora",
                       {"--lora", fixture_lora.string() + ":1.5", "--lora",
                        (reference / "lora/folded").string() + ":2.5", "--lora-strength", "0.25"}),
            2);
}

class FromTheHub : public Sampling {
 protected:
  /// Publishes a pipeline among files that nobody needs, and returns the paths of the others.
  Words publish(const fs::path& pipeline) {
    std::map<std::string, std::string> files = {{"README.md", "words"},
                                                {"flux-2-klein.safetensors", "the single file"},
                                                {"transformer/diffusion_pytorch_model.bin", "an archive"},
                                                {"tokenizer/merges.txt", "merges"}};
    Words needed;
    for (const auto& entry : fs::recursive_directory_iterator(pipeline)) {
      if (entry.is_regular_file())
        files[needed.emplace_back(entry.path().lexically_relative(pipeline))] = read_file(entry.path());
    }
    hub.publish(files);
    ::setenv("HF_ENDPOINT", hub.hub().url().c_str(), 1);
    ::unsetenv("HF_HUB_OFFLINE");
    return needed;
  }

  /// Since the last call.
  Words downloads() {
    const std::string prefix = "/content/";
    Words paths;
    for (MockServer* server : {&hub.hub(), &hub.storage()}) {
      for (const MockRequest& request : server->take_requests()) {
        if (request.method == "GET" && request.target.starts_with(prefix))
          paths.push_back(request.target.substr(prefix.size()));
      }
    }
    return paths;
  }

  MockHub hub;
};

TEST_F(FromTheHub, OnlyTheNeededFilesAreFetchedAndALoraNamesItsBase) {
  const Words needed = publish(model);
  EXPECT_LE(levels_off("acme/tiny", "sample"), 2);
  EXPECT_THAT(downloads(), testing::UnorderedElementsAreArray(needed));

  ::setenv("HF_HUB_OFFLINE", "1", 1);
  ASSERT_TRUE(succeeds(train({"model.family=flux2", "model.path=acme/tiny", "train.steps=1"})));
  const fs::path offline = draw(run.path(), fox);
  EXPECT_TRUE(hub.hub().take_requests().empty());
  const fs::path description = checkpoint_at(run, 1).model_file();
  EXPECT_EQ(read_json_file(description)["lora"]["base"], "acme/tiny@" + hub.commit());
  EXPECT_THAT(read_file(description), testing::Not(HasSubstr(workspace.path().string())));

  // As on another machine.
  ::unsetenv("HF_HUB_OFFLINE");
  ::setenv("HF_HUB_CACHE", (workspace / "empty cache").c_str(), 1);
  EXPECT_EQ(levels_between(draw(run.path(), fox), offline), 0);
  EXPECT_THAT(downloads(), testing::UnorderedElementsAreArray(needed));
}

TEST_F(FromTheHub, ABorrowedTextEncoderComesWithoutItsTransformer) {
  publish(model);
  configure_tiny();
  ASSERT_TRUE(succeeds(check({"model.text_encoder=acme/tiny"})));
  const Words fetched = downloads();
  EXPECT_THAT(fetched, testing::Contains("tokenizer/tokenizer.json"));
  EXPECT_THAT(fetched, testing::Not(testing::Contains("transformer/diffusion_pytorch_model.safetensors")));
}

}  // namespace
}  // namespace calotype::test
