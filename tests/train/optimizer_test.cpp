#include "core/nn/layers.h"
#include "core/nn/weights.h"
#include "core/train/adamw.h"
#include "core/train/moving_average.h"
#include "core/train/schedule.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

class Optimizer : public testing::Test {
 protected:
  Optimizer() {
    initialize_weights(layer, 0, {});
    weights = weights_of(layer);
    for (auto& [name, weight] : weights) weight.fill_(1);
  }

  void set_gradients(double value) {
    for (auto& [name, weight] : weights) weight.mutable_grad() = at::full_like(weight, value);
  }
  double value_of(const std::string& name) { return weights_of(layer)[name].flatten()[0].item<double>(); }

  Linear layer{3, 1};
  TensorMap weights;
};

TEST_F(Optimizer, ParametersThatMatchAPatternAreSparedFromDecay) {
  AdamW adamw(layer, {.weight_decay = 0.5, .no_decay = {"b*s"}});
  set_gradients(0);
  adamw.step(0.1, 0);
  EXPECT_FLOAT_EQ(value_of("weight"), 0.95);
  EXPECT_FLOAT_EQ(value_of("bias"), 1);
}

TEST_F(Optimizer, ClippingScalesBothGroupsByTheGlobalNorm) {
  for (const auto& [limit, clipped] : {std::pair{1.0, 0.5}, {100.0, 5.0}, {0.0, 5.0}}) {
    AdamW adamw(layer, {.no_decay = {"bias"}, .clip_norm = limit});
    set_gradients(5);
    EXPECT_FLOAT_EQ(adamw.gradient_norm().item<double>(), 10);
    adamw.step(0.1, 10);
    for (const char* moment : {"weight.exp_avg", "bias.exp_avg"}) {
      EXPECT_NEAR(adamw.state().at(moment).get().mean().item<double>(), 0.1 * clipped, 1e-6)
          << moment << " at " << limit;
    }
  }
}

TEST_F(Optimizer, TheAverageWarmsUpAndThenKeepsItsDecay) {
  MovingAverage average(layer, {.decay = 0.2, .warmup = true});
  weights["bias"].fill_(0);
  average.update();  // decay 2/11
  average.update();  // 3/12, capped at 0.2
  average.exchange();
  EXPECT_FLOAT_EQ(value_of("bias"), 2.0 / 11 * 0.2);
  average.exchange();
  EXPECT_EQ(value_of("bias"), 0);
}

TEST(Schedule, WarmsUpAndThenFollowsItsCurve) {
  const std::map<std::string, std::vector<double>> rates = {{"constant", {0.5, 1, 1, 1, 1, 1}},
                                                            {"linear", {0.5, 1, 1, 0.8, 0.6, 0.4}},
                                                            {"cosine", {0.5, 1, 1, 0.882843, 0.6, 0.317157}}};
  for (const auto& [schedule, expected] : rates) {
    const OptimizerConfig config{
        .learning_rate = 1, .schedule = schedule, .warmup_steps = 2, .final_fraction = 0.2};
    for (int step = 1; step <= 6; ++step)
      EXPECT_NEAR(learning_rate_at(config, step, 6), expected[step - 1], 1e-6) << schedule;
  }
  EXPECT_EQ(learning_rate_at({.learning_rate = 1, .schedule = "cosine"}, 1, 1), 1);
}

}  // namespace
}  // namespace calotype::test
