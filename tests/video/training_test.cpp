#include "core/run/preview_index.h"
#include "tests/video/wan_run.h"

namespace calotype::test {
namespace {

TEST_F(WanRun, RanksMatchOneAndResumeExactly) {
  const Words common = {"ema.enabled=true", "data.validation_fraction=0.2", "validation.every=2",
                        "preview.every=4", "train.accumulate=2"};
  ASSERT_TRUE(succeeds(train(common)));
  const Curve alone = curve();
  const Json validation = events("validation").back()["metrics"];
  const Json last_step = events("step").back();
  ASSERT_TRUE(std::ranges::any_of(events("step"), [&](const Json& step) {
    return step["metrics"].contains("loss_high") != last_step["metrics"].contains("loss_high");
  }));
  expect_exact_resume(common);

  for (const std::string mode : {"parallel.sharding=zero3", "parallel.sequence_ranks=2"}) {
    SCOPED_TRACE(mode);
    use_run(mode);
    const Words settings = common + Words{"parallel.ranks=2", mode};
    ASSERT_TRUE(succeeds(train(settings)));
    expect_curve(alone);
    for (const auto& [name, value] : validation.items())
      EXPECT_NEAR(events("validation").back()["metrics"][name], value, 1e-4 * value.get<double>()) << name;
    EXPECT_EQ(events("step").back()["samples_seen"], last_step["samples_seen"]);
    EXPECT_EQ(events("step").back()["loss_by_noise"]["count"], last_step["loss_by_noise"]["count"]);
    expect_exact_resume(settings);
  }
}

TEST_F(WanRun, ALoraOnBothExpertsIsExportedAsAFileForEach) {
  const Words lora = {"model.text_tokens=512", "lora.rank=4", "lora.alpha=8", "optimizer.learning_rate=0.02"};
  ASSERT_TRUE(succeeds(train(lora)));
  EXPECT_THAT(checkpoint_at(run, 4).roles(), testing::UnorderedElementsAre("lora", "lora_2"));
  expect_exact_resume(lora);
  const fs::path own = draw(run.path(), fox);

  exported("comfyui", "fox.safetensors");
  const fs::path high = workspace / "fox.high.safetensors";
  const fs::path low = workspace / "fox.low.safetensors";
  EXPECT_EQ(read_safetensors(low).metadata["expert"], "low");
  EXPECT_TRUE(read_safetensors(high).tensors.contains("diffusion_model.blocks.1.cross_attn.o.lora_B.weight"));
  const auto with = [&](const Words& flags) {
    return levels_between_clips(own, draw(reference / "model", fox + flags));
  };
  EXPECT_LE(with({"--lora", low, "--lora", high}), 1);
  EXPECT_LE(with({"--lora", run.path()}), 1);
  EXPECT_LE(with({"--lora", exported("peft", "both")}), 1);
  EXPECT_GT(with({"--lora", high}), 5);
  EXPECT_GT(with({"--lora", high, "--lora-2", high}), 5);
  EXPECT_LE(levels_between_clips(own, draw(exported("native", "merged"), fox)), 1);
  EXPECT_TRUE(is_refused(check(lora + Words{"method.experts=high", "lora.start=" + low.string()}),
                         {"lora.start", "expert 'low'"}));
}

TEST_F(WanRun, ImageToVideoTrainsOnCachedOpeningsAndPreviewsItsOwnClips) {
  configure(cat("{path: ", Json((reference / "model_i2v").string()), "}"));
  ASSERT_TRUE(succeeds(train({"lora.rank=2", "method.experts=low", "train.steps=2", "preview.every=2"})));
  EXPECT_THAT(checkpoint_at(run, 2).roles(), ElementsAre("lora_2"));
  const fs::path folder = preview_folder(run, 2);
  const PreviewIndex index = PreviewIndex::read(folder).value();
  EXPECT_EQ(index.clip_frames, 5);
  EXPECT_EQ(index.frame_rate, 8);
  EXPECT_EQ(read_image(folder / index.samples[1].clip_strip).height, 5 * 32);
  EXPECT_TRUE(fs::exists(folder / index.samples[1].clip_file));
}

TEST_F(WanRun, ATinyModelLearnsFromNothingAndIsExported) {
  configure("{family: wan, width: 64, blocks: 1}");
  ASSERT_TRUE(succeeds(train({"train.steps=40", "checkpoint.every=0", "data.validation_fraction=0.2"})));
  EXPECT_LT(events("validation").back()["metrics"]["loss"],
            0.6 * events("validation").front()["metrics"]["loss"].get<double>());
  const fs::path picture = workspace.write("first.png", png_of(gradient(32, 32)));
  const Words flags = {"--prompt", "a bag moving up", "--image", picture, "--steps", "2"};
  const fs::path own = draw(run.path(), flags);
  EXPECT_EQ(levels_between(own, picture), 0);
  EXPECT_EQ(levels_between_clips(own, draw(exported("folder", "tiny"), flags)), 0);
}

TEST_F(WanRun, RefusesSettingsThatCannotTrain) {
  EXPECT_TRUE(is_refused(check({"data.frames=4"}), {"data.frames", "5"}));
  EXPECT_TRUE(is_refused(check({"data.pack_tokens=64"}), {"data.pack_tokens does not go with Wan"}));
  EXPECT_TRUE(is_refused(check({"preview.frames=8"}), {"preview.frames", "such as 9"}));
  EXPECT_TRUE(is_refused(check({"parallel.ranks=3", "parallel.sequence_ranks=2"}),
                         {"parallel.sequence_ranks", "does not divide"}));
  EXPECT_TRUE(
      is_refused(check({"lora.rank=2", "method.train_encoders=ae"}), {"method.train_encoders", "LoRA"}));
  EXPECT_TRUE(is_refused(check({"model.freeze=blocks.0"}), {"model.freeze", "predictor, predictor_2"}));
  EXPECT_TRUE(is_refused(check({"model.autoencoder=" + (reference / "../flux2/model/vae").string()}),
                         {"takes only pictures"}));
  configure("{family: wan}");
  EXPECT_TRUE(is_refused(check({"method.experts=high"}), {"method.experts", "one transformer"}));
  EXPECT_TRUE(is_refused(check({"method.experts=high", "model.boundary=0.8"}),
                         {"model.path", "predictor_2 is frozen"}));
}

}  // namespace
}  // namespace calotype::test
