#include "core/nn/layers.h"
#include "core/nn/weights.h"
#include "core/train/adamw.h"
#include "core/train/moving_average.h"
#include "core/train/schedule.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

class Optimizers : public testing::Test {
 protected:
  Optimizers() {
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

TEST_F(Optimizers, ParametersThatMatchAPatternAreSparedFromDecay) {
  AdamW adamw(layer, {.weight_decay = 0.5, .no_decay = {"b*s"}});
  set_gradients(0);
  adamw.step(0.1, 0, 0);
  EXPECT_FLOAT_EQ(value_of("weight"), 0.95);
  EXPECT_FLOAT_EQ(value_of("bias"), 1);
}

TEST_F(Optimizers, ClippingScalesBothGroupsByTheGlobalNorm) {
  for (const auto& [limit, clipped] : {std::pair{1.0, 0.5}, {100.0, 5.0}, {0.0, 5.0}}) {
    AdamW adamw(layer, {.no_decay = {"bias"}, .clip_norm = limit});
    set_gradients(5);
    EXPECT_FLOAT_EQ(adamw.gradient_norm().item<double>(), 10);
    adamw.step(0.1, 10, 0);
    for (const char* moment : {"weight.exp_avg", "bias.exp_avg"}) {
      EXPECT_NEAR(adamw.state().at(moment).get().mean().item<double>(), 0.1 * clipped, 1e-6)
          << moment << " at " << limit;
    }
  }
}

TEST(EightBitMoments, FitAsWellAsFp32AndRestoreExactly) {
  at::manual_seed(0);
  const Tensor x = at::randn({256, 80}) * at::logspace(-1, 1, 80);
  const Tensor y = at::linear(x, at::randn({64, 80}) / 10);
  const auto final_loss = [&](const std::string& moments, bool is_restored) {
    Linear layer(80, 64);
    initialize_weights(layer, 0, {});
    auto adamw = std::make_unique<AdamW>(layer, OptimizerConfig{.moments = moments});
    for (int step = 1; step <= 100; ++step) {
      at::mse_loss(layer.forward(x), y).backward();
      adamw->step(5e-3, 1, step);
      adamw->clear_gradients();
      if (!is_restored || step != 50) continue;
      const StateTensors saved =
          std::exchange(adamw, std::make_unique<AdamW>(layer, OptimizerConfig{.moments = moments}))->state();
      for (const auto& [name, tensor] : adamw->state()) tensor.set(saved.at(name).get());
    }
    return at::mse_loss(layer.forward(x), y).item<double>();
  };
  const double plain = final_loss("fp32", false);
  const double small = final_loss("8bit", false);
  EXPECT_LT(plain, y.square().mean().item<double>() / 10);
  EXPECT_NEAR(small, plain, 0.1 * plain);
  EXPECT_NE(small, plain);
  EXPECT_EQ(final_loss("8bit", true), small);
}

TEST_F(Optimizers, TheAverageWarmsUpAndThenKeepsItsDecay) {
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
