#include <cstring>

#include "core/formats/weights.h"
#include "core/media/clip_writer.h"
#include "core/run/preview_index.h"
#include "tests/support/model_run.h"

namespace calotype::test {
namespace {

class TokenizerRun : public ModelRun {
 protected:
  TokenizerRun() {
    for (int at = 0; at < 12; ++at)
      workspace.write(cat("pictures/", at, ".png"), png_of(gradient(32, 32, at)));
    configure(
        "model: {family: grn, width: 4, decoder_width: 4, latent_channels: 3}\nmethod: {name: tokenizer}\n");
  }

  void configure(const std::string& model_and_method) const {
    write_file(
        config,
        model_and_method +
            "data: {path: pictures, resolution: 32, batch_size: 4, validation_fraction: 0.2, workers: 1}\n"
            "train: {steps: 4, threads: 1, device: cpu, precision: fp32}\n"
            "checkpoint: {every: 2}\nvalidation: {every: 4}\npreview: {every: 4, count: 2}\n");
  }
};

TEST_F(TokenizerRun, TrainsResumesExportsAndServesAGenerator) {
  const Words adversarial = {"method.adversarial_weight=0.05", "method.adversarial_start=1"};
  ASSERT_TRUE(succeeds(train(adversarial)));
  EXPECT_FALSE(events("step").at(0)["metrics"].contains("discriminator"));
  EXPECT_GT(events("step").at(1)["metrics"].at("grad_norm_discriminator"), 0);
  EXPECT_LT(events("validation").back()["metrics"].at("l1"),
            events("validation").front()["metrics"].at("l1"));
  expect_exact_resume(adversarial);

  const fs::path previews = preview_folder(run, 4);
  const std::vector<PreviewSample> shown = PreviewIndex::read(previews).value().samples;
  ASSERT_EQ(shown.size(), 4);
  const fs::path original = workspace / "pictures" / shown[0].caption;
  EXPECT_EQ(levels_between(previews / shown[0].file, original), 0);
  const Words same_batch = {"--image", original, "--image", workspace / "pictures" / shown[2].caption};
  EXPECT_EQ(levels_between(previews / shown[1].file, draw(run.path(), same_batch)), 0);
  EXPECT_GT(levels_between(previews / shown[1].file, original), 0);
  EXPECT_TRUE(
      is_refused(control("sample", {"--prompt", "a fox", "--out", workspace / "fox.png"}), {"Give --image"}));

  const fs::path folder = exported("grn", "exported");
  const StoredTensors native = read_torch_archive(folder / "HBQ_tokenizer_3dim_M4.ckpt").groups.at("vae");
  EXPECT_EQ(native.at("decoder.head.2.weight").bytes,
            tensors_at(4, "ae_ema").at("decoder.conv_out.weight").bytes);

  std::vector<Curve> curves;
  for (const fs::path& tokenizer : {fs::path(run.path()), folder}) {
    use_run(cat("generator-", curves.size()));
    configure(cat("model: {family: grn, depth: 1, width: 16, heads: 2, autoencoder: ",
                  Json(tokenizer.string()), "}\n"));
    ASSERT_TRUE(succeeds(train({"train.steps=2", "preview.every=0"})));
    curves.push_back(curve());
  }
  EXPECT_EQ(curves[0], curves[1]);
}

TEST_F(TokenizerRun, GoesOnFromAPublishedFileOnClipsAndRanks) {
  const fs::path published = source_path("tests/reference/grn/model/HBQ_image_tokenizer_16dim_M4.ckpt");
  configure(
      cat("model: {family: grn, autoencoder: ", Json(published.string()), "}\nmethod: {name: tokenizer}\n"));
  workspace.write("pictures/clip.mp4",
                  encode_clip({gradient(32, 32, 20), gradient(32, 32, 21), gradient(32, 32, 22),
                               gradient(32, 32, 23), gradient(32, 32, 24)},
                              16, "clip.mp4"));
  ASSERT_TRUE(succeeds(
      train({"data.frames=5", "data.validation_fraction=0", "parallel.ranks=2", "parallel.sharding=zero3",
             "method.adversarial_weight=0.3", "method.discriminator_width=2"})));
  EXPECT_EQ(PreviewIndex::read(preview_folder(run, 4)).value().clip_frames, 5);
  const StoredTensor before = read_weights(published).at("decoder.head.2.bias");
  const StoredTensor after = read_weights(exported("folder", "tuned")).at("decoder.head.2.bias");
  const auto first = [](const StoredTensor& tensor) {
    float value = 0;
    std::memcpy(&value, tensor.bytes.data(), sizeof(value));
    return value;
  };
  EXPECT_NE(first(after), first(before));
  EXPECT_NEAR(first(after), first(before), 1e-4);
}

TEST_F(TokenizerRun, RefusesWhatItCannotTrain) {
  const std::vector<std::pair<Words, Words>> cases = {
      {{"model.preset=HBQ-16"}, {"method.lpips_files is missing"}},
      {{"model.preset=2B"}, {"model.preset is no size of a tokenizer"}},
      {{"model.heads=2"}, {"model.heads does not apply"}},
      {{"method.name=refine"}, {"model.decoder_width applies only to a tokenizer"}},
      {{"method.lpips_files=" + source_path("tests/reference/lpips/cases.safetensors").string()},
       {"method.lpips_files cannot be used", "features.0.weight"}}};
  for (const auto& [settings, phrases] : cases) EXPECT_TRUE(is_refused(check(settings), phrases));
}

}  // namespace
}  // namespace calotype::test
