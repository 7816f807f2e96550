#include "core/run/preview_index.h"
#include "tests/adapters/klein_run.h"

namespace calotype::test {
namespace {

class LoraTraining : public KleinRun {
 protected:
  /// When each cached text state was written.
  std::map<fs::path, fs::file_time_type> cached_text_states() const {
    std::map<fs::path, fs::file_time_type> times;
    for (const auto& entry : fs::recursive_directory_iterator(workspace / ".cache")) {
      if (entry.path().extension() == ".safetensors" &&
          read_safetensors(entry.path()).tensors.contains("states"))
        times[entry.path()] = entry.last_write_time();
    }
    return times;
  }

  fs::path first_preview(int64_t step) const { return preview_folder(run, step) / "000.png"; }

  /// Previews then show what `sample` draws with the flags `fox`.
  const Words previewing_a_fox = {"train.steps=2", "preview.every=2", "preview.prompts=[a fox]",
                                  "data.layout=square"};
};

TEST_F(LoraTraining, ACheckpointHoldsOnlyTheAdapterAndResumesExactly) {
  const Words settings = {"train.recompute=true", "data.flip=true", "data.caption_dropout=0.3"};
  ASSERT_TRUE(succeeds(train(settings)));
  const CheckpointFolder checkpoint = checkpoint_at(run, 4);
  EXPECT_THAT(checkpoint.roles(), ElementsAre("lora"));
  for (const fs::path& file :
       {checkpoint.weights_file("lora"), checkpoint.state_file("lora.adamw.safetensors")}) {
    for (const auto& [name, tensor] : read_safetensors(file).tensors) EXPECT_THAT(name, HasSubstr(".lora_"));
  }
  EXPECT_LT(checkpoint.size_bytes(),
            fs::file_size(model / "transformer/diffusion_pytorch_model.safetensors") / 2);
  expect_exact_resume(settings);
}

TEST_F(LoraTraining, EightBitsChangeTheLossALittleAndResumeExactly) {
  ASSERT_TRUE(succeeds(train({"train.steps=1"})));
  const double plain = curve().at("1 loss");
  use_run("eight bits");
  const Words settings = {"memory.frozen_weights=int8", "optimizer.moments=8bit",
                          "memory.stream_blocks=true"};
  ASSERT_TRUE(succeeds(train(settings)));
  EXPECT_NE(curve().at("1 loss"), plain);
  EXPECT_NEAR(curve().at("1 loss"), plain, 0.02 * plain);
  expect_exact_resume(settings);
}

TEST_F(LoraTraining, AChangedOrMissingBaseIsRefused) {
  const fs::path base = copy_model("base");
  const Words settings = {"model.path=" + base.string()};
  ASSERT_TRUE(succeeds(train(settings + Words{"train.steps=1"})));
  alter_weights(base);
  EXPECT_TRUE(is_refused(train(settings), {"model.path", base, "not the same", "Put that model back"}));
  fs::remove_all(base);
  EXPECT_TRUE(is_refused(control("sample", fox + Words{"--out", workspace / "fox.png"}),
                         {base, "does not exist", "Put that model back"}));
  EXPECT_TRUE(fs::exists(exported("diffusers", "rescued.safetensors")));
}

TEST_F(LoraTraining, EachCaptionIsEncodedOnce) {
  ASSERT_TRUE(succeeds(train({"train.steps=1"})));
  const auto first = cached_text_states();
  EXPECT_EQ(first.size(), 4U);  // with the empty prompt
  workspace.write("pictures/train_1.txt", "a new caption");
  use_run("second");
  ASSERT_TRUE(succeeds(train()));
  const auto second = cached_text_states();
  EXPECT_EQ(second.size(), 5U);
  EXPECT_TRUE(std::ranges::includes(second, first));
}

TEST_F(LoraTraining, EditPairsTrainAndArePreviewedWithTheirReferences) {
  const fs::path before = reference / "data/ref_0.png";
  const auto train_from = [&](const std::string& name, const fs::path& picture, const Words& settings) {
    for (int index = 0; index < 3; ++index)
      workspace.write(cat(name, "/train_", index, ".png"), read_file(picture));
    use_run(name + " run");
    EXPECT_TRUE(
        succeeds(train(settings + Words{cat("data.references=[", (workspace / name).string(), "]")})));
    return curve().at("1 loss");
  };
  const double other = train_from("other", reference / "data/ref_1.png",
                                  {"train.steps=1", "data.layout=square", "data.resolution=96"});
  const double own =
      train_from("before", before,
                 previewing_a_fox +
                     Words{"data.resolution=96", cat("preview.references=[", Json(before.string()), "]")});
  EXPECT_GT(std::abs(own - other), 1e-3 * own);
  const Words edit = {"--prompt", "a fox", "--width", "96", "--height", "96", "--image", before};
  EXPECT_LE(levels_between(draw(run.path(), edit), first_preview(2)), 1);
}

TEST_F(LoraTraining, PreviewsCanUseTheDistilledModelWhileTheBaseTrains) {
  const fs::path base = copy_model("base", false);
  alter_weights(base);
  ASSERT_TRUE(succeeds(train(previewing_a_fox + Words{"model.path=" + base.string(), "model.text_tokens=512",
                                                      "preview.model=" + model.string()})));
  EXPECT_EQ(read_json_file(checkpoint_at(run, 2).model_file())["sample"],
            (Json{{"steps", 50}, {"guidance", 4.0}}));
  EXPECT_GT(levels_between(first_preview(0), first_preview(2)), 2);
  const fs::path lora = exported("diffusers", "fox.safetensors");
  EXPECT_LE(levels_between(draw(model, fox + Words{"--lora", lora}), first_preview(2)), 1);
}

}  // namespace
}  // namespace calotype::test
