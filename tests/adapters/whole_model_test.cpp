// Training without a LoRA.
#include "tests/adapters/klein_run.h"

namespace calotype::test {
namespace {

class WholeModel : public KleinRun {
 protected:
  void expect_every_tensor_to_learn(const std::string& role) const {
    const StoredTensors before = tensors_at(2, role);
    EXPECT_FALSE(before.empty());
    for (const auto& [name, tensor] : tensors_at(4, role))
      EXPECT_TRUE(tensor.bytes != before.at(name).bytes) << role << " " << name;
  }

  /// Without decay, only a gradient moves a weight.
  const Words plain = {"optimizer.weight_decay=0", "ema.enabled=false"};
};

TEST_F(WholeModel, APublishedModelTrainsWithoutItsTextEncoder) {
  configure(cat("model: {path: ", Json(model.string()), ", text_tokens: 16}"));
  ASSERT_TRUE(succeeds(train(plain)));
  EXPECT_THAT(checkpoint_at(run, 4).roles(), ElementsAre("predictor"));
  expect_every_tensor_to_learn("predictor");
  EXPECT_EQ(levels_between(draw(exported("folder", "tuned"), fox), draw(run.path(), fox)), 0);
}

TEST_F(WholeModel, TheTinyPresetLearnsItsTextEncoderOnOneRankAndOnTwo) {
  configure_tiny();
  const Words settings = plain + Words{"method.copy_share=0.5"};
  ASSERT_TRUE(succeeds(train(settings)));
  expect_every_tensor_to_learn("text_encoder");
  const Curve alone = curve();
  use_run("sharded");
  ASSERT_TRUE(succeeds(train(settings + Words{"parallel.ranks=2", "parallel.sharding=zero3"})));
  expect_curve(alone);
  expect_every_tensor_to_learn("text_encoder");
}

TEST_F(WholeModel, ATinyRunIsTheBaseOfALoraThatMergesIntoIt) {
  configure_tiny();
  ASSERT_TRUE(succeeds(train({"sample.steps=2", "optimizer.learning_rate=0.02"})));
  configure(cat("model: {path: ", Json(run.path().string()), "}\nlora: {rank: 2, alpha: 8}"));
  use_run("adapted");
  ASSERT_TRUE(succeeds(train({"method.name=dopsd", "optimizer.learning_rate=0.1"})));
  EXPECT_THAT(checkpoint_at(run, 4).roles(), testing::UnorderedElementsAre("lora", "teacher"));
  const fs::path adapted = draw(run.path(), fox);
  EXPECT_GT(levels_between(draw(run.path(), fox + Words{"--lora-strength", "0"}), adapted), 2);
  EXPECT_LE(levels_between(draw(exported("folder", "merged"), fox), adapted), 1);
}

}  // namespace
}  // namespace calotype::test
