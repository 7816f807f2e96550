#include <gmock/gmock.h>

#include "core/base/text.h"
#include "tests/support/hub.h"
#include "tests/support/small_run.h"

namespace calotype::test {
namespace {

using testing::ElementsAre;

class Teachers : public testing::TestWithParam<std::string>, protected SmallRun {};

INSTANTIATE_TEST_SUITE_P(, Teachers, testing::Values("radio/radio_tiny.pth.tar", "dinov2"));

TEST_P(Teachers, TheProjectorLearnsAndResumingIsExact) {
  std::vector<std::string> settings = {
      "method.teacher=" + source_path("tests/reference/nit/" + GetParam()).string(),
      cat("method.cache_teacher=", GetParam() == "dinov2" ? "true" : "false"), "optimizer.learning_rate=0.01",
      "data.validation_fraction=0.2", "validation.every=5"};
  const Outcome outcome = train(settings);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(steps_of("validation"), ElementsAre(0, 5, 10, 12));
  const Json first = events("validation").front()["metrics"];
  const Json last = events("validation").back()["metrics"];
  EXPECT_NEAR(first["loss_repa"], 1, 0.2);
  EXPECT_LT(last["loss_repa"], first["loss_repa"].get<double>() - 0.2);
  EXPECT_LT(last["loss_mse"], first["loss_mse"]);

  // Without validation, which must not have disturbed the run.
  const std::string unbroken = weights_at(12);
  fs::remove_all(run.checkpoints() / step_folder_name(12));
  settings.back() = "validation.every=0";
  ASSERT_EQ(train(settings).status, 0);
  EXPECT_EQ(events("start").back()["step"], 8);
  EXPECT_EQ(weights_at(12), unbroken);
}

TEST(Validation, ItsNoiseIsFixed) {
  const SmallRun small;
  ASSERT_EQ(
      small.train({"optimizer.learning_rate=1e-30", "data.validation_fraction=0.2", "validation.every=6"})
          .status,
      0);
  const std::vector<Json> measured = small.events("validation");
  ASSERT_EQ(measured.size(), 3U);
  EXPECT_EQ(measured[0]["metrics"]["loss_mse"], measured[2]["metrics"]["loss_mse"]);
}

using StampsRecipe = WithRealDinov2;

// The shortened form of `scripts/acceptance stamps`.
TEST_F(StampsRecipe, PacksAreFullAndTheValidationLossFalls) {
  SmallRun small;
  small.config = source_path("configs/nit/stamps.yaml");
  const Outcome outcome = small.train({"data.resolution=20", "data.pack_tokens=256", "train.epochs=1",
                                       "train.threads=1", "optimizer.warmup_steps=3", "preview.every=0"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  double fill = 0;
  const std::vector<Json> steps = small.events("step");
  for (const Json& step : steps) fill += step["metrics"]["pack_fill"].get<double>();
  EXPECT_GE(fill / static_cast<double>(steps.size()), 0.95);
  const std::vector<Json> measured = small.events("validation");
  for (const char* term : {"loss_mse", "loss_repa"})
    EXPECT_LT(measured.back()["metrics"][term], measured.front()["metrics"][term].get<double>() - 0.1)
        << term;
}

}  // namespace
}  // namespace calotype::test
