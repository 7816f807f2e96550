#include "core/base/text.h"
#include "core/train/learner.h"
#include "tests/nit/fixture.h"

namespace calotype::test {
namespace {

const Tensor& step_case(int64_t step, const std::string& name) {
  return nit_case(cat("train", step, ".", name));
}

/// The draws that the authors' trainer made.
struct StoredDraws : Draws {
  Tensor normal(const DrawKey& key, const std::vector<int64_t>& /*counts*/) const override {
    return step_case(key.step, key.purpose == "noise" ? "noise" : "time_normal").flatten();
  }
  Tensor uniform(const DrawKey& key, int64_t /*examples*/) const override {
    return step_case(key.step, "drop_u");
  }
};

Batch stored_batch(int64_t step) {
  Batch batch;
  int64_t first = 0;
  for (const auto& [rows, columns] : grids_of(step_case(step, "hw"))) {
    const Tensor tokens = step_case(step, "latent").narrow(0, first, rows * columns);
    batch.examples.push_back({.name = cat(step),
                              .label = step_case(step, "label")[std::ssize(batch.examples)].item<int64_t>(),
                              .latent = from_patches(tokens, rows, columns)[0]});
    first += rows * columns;
  }
  return batch;
}

nit::Alignment stored_teacher(const std::string& name = "teacher") {
  return {[name](const Batch& batch) { return step_case(std::stoi(batch.examples[0].name), name); },
          reference_cases("nit")["train"]["proj_coeff"]};
}

testing::AssertionResult is_relatively_near(double actual, double expected) {
  return is_near(at::scalar_tensor(actual / expected, at::kDouble), at::scalar_tensor(1.0), 1e-4);
}

/// Checks each stored tensor whose name starts with `prefix`, and returns how many there were.
template <class Check>
int for_each_case(const std::string& prefix, const Check& check) {
  int count = 0;
  for (const auto& [name, expected] : reference_tensors("nit")) {
    if (!name.starts_with(prefix)) continue;
    EXPECT_TRUE(check(name.substr(prefix.size()), expected)) << name;
    ++count;
  }
  return count;
}

class NitTraining : public testing::TestWithParam<Compute> {
 protected:
  nit::FlowMethod::Terms terms_of(const Model& of, const nit::FlowOptions& options,
                                  const nit::Alignment& alignment, int64_t step) {
    const Batch batch = stored_batch(step);
    StepContext context(batch, step, 1, draws, GetParam().pass(), record);
    return nit::FlowMethod(network_of(of), options, alignment).terms(batch, context);
  }

  const Json& expected = reference_cases("nit")["train"];
  std::unique_ptr<Model> model = load_reference_model("model", GetParam());
  Module& predictor = *model->part(kPredictor).module;
  StoredDraws draws;
  StepRecord record;
};

INSTANTIATE_TEST_SUITE_P(, NitTraining, testing::ValuesIn(computes_to_test()), compute_name);

TEST_P(NitTraining, GradientsMatchTheAuthors) {
  TensorMap weights = weights_of(predictor);
  for (auto& [name, weight] : weights) weight.requires_grad_();
  const Batch batch = stored_batch(0);
  StepContext context(batch, 0, 1, draws, GetParam().pass(), record);
  nit::FlowMethod(network_of(*model), {}, stored_teacher()).accumulate(batch, context);

  const Json& step = expected["steps"][0];
  EXPECT_TRUE(is_relatively_near(record.metrics["loss_mse"].item<double>(), step["loss_mse"]));
  EXPECT_TRUE(is_relatively_near(record.metrics["loss_direction"].item<double>(), step["loss_direction"]));
  ASSERT_EQ(step["grad_norms"].size(), weights.size());
  for (const auto& [name, norm] : step["grad_norms"].items()) {
    EXPECT_TRUE(is_relatively_near(weights.at(name).grad().norm().item<double>(), norm)) << name;
  }
  EXPECT_EQ(12, for_each_case("train0.grad.", [&](const std::string& name, const Tensor& gradient) {
              return is_near(weights.at(name).grad(), gradient, 1e-4 * gradient.abs().max().item<double>());
            }));
}

TEST_P(NitTraining, TwoOptimiserStepsMatchTheAuthors) {
  const OptimizerConfig optimizer{.betas = expected["betas"],
                                  .epsilon = expected["eps"],
                                  .weight_decay = expected["weight_decay"],
                                  .no_decay = {},
                                  .clip_norm = expected["max_grad_norm"]};
  Learner learner(*model,
                  std::make_unique<nit::FlowMethod>(network_of(*model), nit::FlowOptions{}, stored_teacher()),
                  optimizer, {.decay = expected["ema_decay"], .warmup = false});
  const auto matches_weight = [&](const std::string& name, const Tensor& weight) {
    return is_near(weights_of(predictor).at(name), weight, 2e-5);
  };
  for (int step = 0; step < 2; ++step) {
    const nit::FlowMethod::Terms terms = terms_of(*model, {}, stored_teacher(), step);
    EXPECT_TRUE(is_near(terms.labels, step_case(step, "label_used"), 0));
    EXPECT_TRUE(is_near(terms.times, step_case(step, "t"), 1e-4));
    EXPECT_TRUE(is_near(terms.noisy, step_case(step, "x_t"), 1e-4));
    EXPECT_TRUE(is_near(terms.velocity, step_case(step, "v"), 1e-4));
    EXPECT_TRUE(is_near(terms.projected, step_case(step, "proj"), 1e-4));

    auto metrics = learner.train({stored_batch(step)}, step, expected["lr"], draws).metrics;
    const Json& figures = expected["steps"][step];
    EXPECT_TRUE(is_relatively_near(metrics["loss"], figures["loss_total"]));
    EXPECT_TRUE(
        is_relatively_near(metrics["loss_mse"] + metrics["loss_direction"], figures["loss_denoising"]));
    EXPECT_TRUE(is_relatively_near(metrics["loss_repa"], figures["loss_projector"]));
    EXPECT_TRUE(is_relatively_near(metrics["grad_norm"], figures["grad_norm"]));
    EXPECT_EQ(11, for_each_case(cat("train", step, ".param."), matches_weight));
    learner.with_averages([&] { EXPECT_EQ(11, for_each_case(cat("train", step, ".ema."), matches_weight)); });
  }
}

TEST_P(NitTraining, TheCosinePathAndTheOtherTeacherMatch) {
  const Json& cosine = expected["cosine_path"];
  const auto cosine_model = load_reference_model("model", GetParam(), {{"path_type", "cosine"}});
  const auto terms = terms_of(*cosine_model, {.time_mean = cosine["P_mean"], .time_std = cosine["P_std"]},
                              stored_teacher(), 0);
  EXPECT_TRUE(
      is_relatively_near((terms.squared_error + terms.direction).item<double>(), cosine["loss_denoising"]));
  EXPECT_TRUE(is_relatively_near(terms.alignment.item<double>(), cosine["loss_projector"]));
  EXPECT_TRUE(
      is_relatively_near(terms_of(*model, {}, stored_teacher("teacher_dinov2"), 0).alignment.item<double>(),
                         expected["steps"][0]["loss_projector_dinov2"]));
}

TEST_P(NitTraining, AccumulatingUnevenBatchesEqualsOneLargeBatch) {
  const auto train = [&](const std::vector<Batch>& batches) {
    const auto fresh = load_reference_model("model", GetParam());
    Learner learner(*fresh, std::make_unique<nit::FlowMethod>(network_of(*fresh), nit::FlowOptions{}), {},
                    {});
    return learner.train(batches, 1, 1e-3, SeededDraws(5));
  };
  const Batch whole = stored_batch(1);
  const StepResult at_once = train({whole});
  const StepResult in_two =
      train({{{whole.examples[0]}, 0}, {{whole.examples.begin() + 1, whole.examples.end()}, 1}});
  EXPECT_EQ(in_two.noise_levels, at_once.noise_levels);
  for (const auto& [name, value] : at_once.metrics)
    EXPECT_TRUE(is_relatively_near(in_two.metrics.at(name), value)) << name;
}

TEST_P(NitTraining, AMaskWeighsEachCellsLoss) {
  Learner learner(*model, std::make_unique<nit::FlowMethod>(network_of(*model), nit::FlowOptions{}), {}, {});
  Batch batch = stored_batch(0);
  const std::vector<float> plain = learner.measure({batch}, 0, draws).example_losses;
  const Tensor left = at::zeros_like(batch.examples[2].latent[0]).index_fill(1, at::tensor(int64_t{0}), 1);
  const auto masked_loss = [&](const Tensor& mask) {
    batch.examples[2].mask = mask;
    const std::vector<float> losses = learner.measure({batch}, 0, draws).example_losses;
    EXPECT_FLOAT_EQ(losses[0], plain[0]);
    return losses[2];
  };
  EXPECT_EQ(masked_loss(left * 0), 0);
  EXPECT_TRUE(is_relatively_near(masked_loss(left) + masked_loss(1 - left), plain[2]));
}

}  // namespace
}  // namespace calotype::test
