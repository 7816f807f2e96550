#include "core/formats/weights.h"
#include "tests/video/wan_run.h"

namespace calotype::test {
namespace {

TEST_F(WanRun, FrozenPartsAndParametersStayAsTheyWere) {
  const Words settings = {"method.experts=low", "model.freeze=predictor_2.blocks.0,predictor_2.*.bias"};
  ASSERT_TRUE(succeeds(train(settings)));
  EXPECT_THAT(checkpoint_at(run, 4).roles(), ElementsAre("predictor_2"));
  const StoredTensors before = read_weights(reference / "model/transformer_2");
  for (const auto& [name, tensor] : tensors_at(4, "predictor_2"))
    EXPECT_EQ(tensor.bytes == before.at(name).bytes, name.starts_with("blocks.0.") || name.ends_with(".bias"))
        << name;
  expect_exact_resume(settings);
  const fs::path whole = exported("folder", "whole");
  EXPECT_EQ(hash_stored(read_weights(whole / "transformer")),
            hash_stored(read_weights(reference / "model/transformer")));
  EXPECT_EQ(hash_stored(read_weights(whole / "transformer_2")), hash_stored(tensors_at(4, "predictor_2")));

  const Curve alone = curve();
  use_run("sharded");
  ASSERT_TRUE(succeeds(train(settings + Words{"parallel.ranks=2", "parallel.sharding=zero3"})));
  expect_curve(alone);
}

TEST_F(WanRun, TrainedEncodersAreSavedSampledWithAndExported) {
  const Words settings = {"method.train_encoders=ae,text_encoder", "optimizer.learning_rate=1e-3"};
  ASSERT_TRUE(succeeds(train(settings)));
  EXPECT_THAT(checkpoint_at(run, 4).roles(),
              testing::UnorderedElementsAre("ae", "text_encoder", "predictor", "predictor_2"));
  EXPECT_NE(tensors_at(4, "ae").at("encoder.conv_in.weight").bytes,
            tensors_at(2, "ae").at("encoder.conv_in.weight").bytes);
  EXPECT_NE(tensors_at(4, "text_encoder").at("shared.weight").bytes,
            tensors_at(2, "text_encoder").at("shared.weight").bytes);
  expect_exact_resume(settings);
  const fs::path whole = exported("folder", "whole");
  for (const auto& [folder, role] : TextMap{{"vae", "ae"}, {"text_encoder", "text_encoder"}})
    EXPECT_EQ(hash_stored(read_weights(whole / folder)), hash_stored(tensors_at(4, role))) << role;
  EXPECT_EQ(levels_between_clips(draw(run.path(), fox), draw(whole, fox)), 0);

  // From the container's one file, a new run goes on as from the checkpoint.
  const fs::path file = exported("container", "container") / "model.safetensors";
  EXPECT_TRUE(read_weights(file).contains("predictor_2.head.modulation"));
  const Curve alone = curve();
  const std::string trained = run.path();
  use_run("from-run");
  ASSERT_TRUE(succeeds(train({"model.path=" + trained, "lora.rank=2"})));
  const Curve from_run = curve();
  use_run("from-file");
  const Words from_file = {"model.weights=" + file.string(), "lora.rank=2"};
  ASSERT_TRUE(succeeds(train(from_file)));
  EXPECT_EQ(curve(), from_run);
  expect_exact_resume(from_file);

  use_run("sharded");
  ASSERT_TRUE(succeeds(train(settings + Words{"parallel.ranks=2", "parallel.sharding=zero3"})));
  expect_curve(alone);
}

TEST_F(WanRun, WeightsThatDoNotFitAreRefusedOrReported) {
  StoredTensors flat = read_weights(reference / "model_native/high_noise_model");
  flat["predictr.stray"] = flat.extract("head.modulation").mapped();
  write_stored(workspace / "flat.safetensors", flat);
  const Words settings = {"model.weights=" + (workspace / "flat.safetensors").string()};
  EXPECT_TRUE(
      is_refused(check(settings), {"model.weights", "missing (1): predictor.scale_shift_table",
                                   "unexpected (1): predictor.predictr.stray", "model.strict_weights"}));
  const Outcome lenient = check(settings + Words{"model.strict_weights=false"});
  EXPECT_TRUE(succeeds(lenient));
  EXPECT_THAT(lenient.err, HasSubstr("missing (1): predictor.scale_shift_table"));
  EXPECT_THAT(lenient.err, HasSubstr("no tensor for predictor_2, which is trained"));
  EXPECT_TRUE(is_refused(check({"model.weights=" + (reference / "model_ti2v/transformer").string(),
                                "model.strict_weights=false"}),
                         {"model.weights", "but the model's is"}));

  ASSERT_TRUE(succeeds(run_calotype({"export", reference / "model", "--format", "container", "--part", "ae",
                                     "--part", "absent", "--out", workspace / "ae"})));
  const StoredTensors written = read_weights(workspace / "ae");
  EXPECT_EQ(tensors_under(written, "ae.").size(), written.size());
}

}  // namespace
}  // namespace calotype::test
