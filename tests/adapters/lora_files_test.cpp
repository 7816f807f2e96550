// LoRAs that leave a run as files, and come back.
#include "tests/adapters/klein_run.h"

namespace calotype::test {
namespace {

using LoraFiles = KleinRun;

TEST_F(LoraFiles, EveryFormatDrawsTheRunsPicture) {
  ASSERT_TRUE(succeeds(train({"model.text_tokens=512", "train.steps=2", "optimizer.learning_rate=0.02"})));
  const fs::path trained = draw(run.path(), flags_of("sample"));
  ASSERT_GT(levels_between(trained, fixture_picture("sample")), 10);
  EXPECT_LE(levels_between(draw(run.path(), flags_of("sample") + Words{"--lora-strength", "0"}),
                           fixture_picture("sample")),
            2);
  for (const auto& [format, prefix] : TextMap{{"diffusers", "transformer."},
                                              {"peft", "base_model.model."},
                                              {"kohya", "lora_unet_"},
                                              {"comfyui", "diffusion_model."}}) {
    SCOPED_TRACE(format);
    const bool is_folder = format == "peft";
    const fs::path out = exported(format, is_folder ? format : format + ".safetensors");
    EXPECT_LE(levels_between(draw(model, flags_of("sample") + Words{"--lora", out}), trained), 1);
    const Safetensors file = read_safetensors(is_folder ? out / "adapter_model.safetensors" : out);
    for (const auto& [name, tensor] : file.tensors) EXPECT_THAT(name, testing::StartsWith(prefix));
    EXPECT_THAT(file.metadata.at("modelspec.architecture"), testing::EndsWith("/lora"));
    for (const std::string& secret : Words{"private things", workspace.path(), model})
      EXPECT_THAT(Json(file.metadata).dump(), testing::Not(HasSubstr(secret)));
  }
}

TEST_F(LoraFiles, ACheckpointsOwnFileHasTheStrengthThatItWasTrainedAt) {
  ASSERT_TRUE(succeeds(train({"train.steps=1", "optimizer.learning_rate=0.02"})));
  // The file takes away what the run's adapter adds.
  const std::string file = checkpoint_at(run, 1).weights_file("lora");
  EXPECT_LE(levels_between(draw(run.path(), fox + Words{"--lora", file + ":-1"}),
                           draw(run.path(), fox + Words{"--lora-strength", "0"})),
            1);
}

TEST_F(LoraFiles, TrainingStartsAtAFilesStrengthWhateverTheAlpha) {
  ASSERT_TRUE(succeeds(train({"lora.start=" + fixture_lora.string(), "lora.alpha=1",
                              "lora.targets=[to_q, to_k, to_v, to_out.0, to_qkv_mlp_proj, attn.to_out]",
                              "model.text_tokens=512", "train.steps=1", "optimizer.learning_rate=1e-30"})));
  EXPECT_LE(levels_between(draw(run.path(), flags_of("sample_lora")), fixture_picture("sample_lora")), 2);
}

TEST_F(LoraFiles, TrainingGoesOnFromAnExportWithFusedLayers) {
  ASSERT_TRUE(succeeds(train({"train.steps=1"})));
  EXPECT_TRUE(succeeds(check({"lora.start=" + exported("comfyui", "fox.safetensors").string()})));
}

TEST_F(LoraFiles, NitTakesALoraAndMergesIt) {
  const fs::path nit = source_path("tests/reference/nit");
  configure(cat("model: {path: ", Json((nit / "model").string()), "}\nlora: {rank: 2, alpha: 6}"));
  ASSERT_TRUE(succeeds(train(
      {"data.path=" + (nit / "data/images").string(), "optimizer.learning_rate=0.05", "ema.enabled=false"})));
  EXPECT_THAT(checkpoint_at(run, 4).roles(), ElementsAre("lora"));
  const Words flags = {"--label", "1", "--width", "64", "--height", "64", "--steps", "3", "--guidance", "1"};
  const fs::path trained = draw(run.path(), flags);
  EXPECT_GT(levels_between(draw(nit / "model", flags), trained), 10);
  const fs::path lora = exported("kohya", "nit.safetensors");
  EXPECT_LE(levels_between(draw(nit / "model", flags + Words{"--lora", lora}), trained), 1);
  EXPECT_LE(levels_between(draw(exported("folder", "merged"), flags), trained), 1);
}

}  // namespace
}  // namespace calotype::test
