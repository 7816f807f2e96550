#include <ATen/CPUGeneratorImpl.h>

#include "core/config/loader.h"
#include "core/families/flux2/dopsd.h"
#include "core/families/flux2/sampler.h"
#include "core/families/registry.h"
#include "core/families/shared/sampling.h"
#include "core/train/learner.h"
#include "core/train/model_source.h"
#include "tests/flux2/fixture.h"

namespace calotype::test {
namespace {

struct GivenDraws : Draws {
  explicit GivenDraws(Tensor given) : noise(std::move(given)) {}
  Tensor normal(const DrawKey& /*key*/, const std::vector<int64_t>& /*counts*/) const override {
    return noise.flatten();
  }
  Tensor uniform(const DrawKey& /*key*/, int64_t /*examples*/) const override { return flux2_case("flow.u"); }
  Tensor noise;
};

/// The fixture's model under an adapter of rank 4 and alpha 8, as a job would put them together.
struct Adapted {
  Adapted(at::Device device, const std::vector<std::string>& overrides, int64_t text_tokens = 32)
      : settings(read_config({cat("model: {path: ", flux2_reference("model").string(),
                                  "}\nlora: {rank: 4, alpha: 8}\ndata: {path: .}"),
                              "./", overrides},
                             all_families().catalog)
                     .settings) {
    ModelSource source = open_model(flux2_reference("model"), WhichWeights::Best, all_families());
    source.description.text_encoder["tokens"] = text_tokens;
    model = load_model(source, {device, at::kFloat, true}, all_families());
    model->adapt({settings.get("lora.targets"), 4, 8});
    model->apply_lora(model->adapter(), 1);
    auto method = model->make_method(settings, {});
    for (const std::string& role : {kLora, kTeacher}) {
      if (model->has_part(role)) allocate_weights(*model->adapter(role), {device});
    }
    learner.emplace(*model, std::move(method), settings.section<OptimizerConfig>("optimizer"),
                    EmaConfig{.enabled = false});
  }

  void set_weights(const std::string& role, const std::function<Tensor(const std::string&)>& source) const {
    for (const auto& [name, weight] : weights_of(*model->adapter(role))) weight.detach().copy_(source(name));
  }
  void expect_weights(const std::string& role,
                      const std::function<Tensor(const std::string&)>& source) const {
    for (const auto& [name, weight] : weights_of(*model->adapter(role)))
      EXPECT_TRUE(is_near(weight, source(name), 1e-4)) << role << " " << name;
  }
  /// Its B is as it was trained: the scale of these files is not recorded, or is ours.
  std::function<Tensor(const std::string&)> in_file(const std::string& file) const {
    const TensorMap weights =
        weights_of(*read_lora(flux2_reference(file), *model->part(kPredictor).module, {}));
    return [weights](const std::string& name) { return weights.at(name); };
  }
  static std::function<Tensor(const std::string&)> in_cases(const std::string& prefix) {
    return [prefix](const std::string& name) { return flux2_case(prefix + name); };
  }

  Batch batch_of(const Json& rows) const {
    Batch batch;
    for (const int64_t index : rows.get<Shape>()) {
      const Json& row = reference_cases("flux2")["dopsd"]["train"][index];
      batch.examples.push_back({.latent = latent_of(row["target_image"]), .caption = row["prompt"]});
    }
    return batch;
  }
  Tensor latent_of(const std::string& file) const {
    return encode_reference(flux2_picture("data/" + file), model->autoencoder())[0].cpu();
  }

  Settings settings;
  std::unique_ptr<Model> model;
  std::optional<Learner> learner;
};

void expect_relative(double actual, const Tensor& expected) {
  EXPECT_NEAR(actual, expected.item<double>(), 1e-4 * expected.item<double>());
}

void expect_losses(const StepResult& result, const std::string& prefix) {
  expect_relative(result.metrics.at("loss"), flux2_case(prefix + "loss"));
  const Tensor& steps = flux2_case(prefix + "step_losses");
  for (int64_t k = 0; k < steps.numel(); ++k)
    expect_relative(result.metrics.at(cat("loss_step_", k + 1)), steps[k]);
}

TEST_P(Flux2, AFlowStepEndsWithTheAdapterOfDiffusers) {
  std::vector<std::string> targets = {"to_q", "to_k", "to_v", "to_out.0", "to_qkv_mlp_proj", "attn.to_out"};
  Adapted run(device(), {"lora.targets=" + join(targets, ","), "optimizer.clip_norm=0.5"});
  run.set_weights(kLora, Adapted::in_cases("flow.init."));
  const StepResult result =
      run.learner->train({run.batch_of({0, 1})}, 1, 1e-3, GivenDraws(flux2_case("flow.noise")));
  expect_relative(result.metrics.at("loss"), flux2_case("flow.loss"));
  expect_relative(result.metrics.at("grad_norm"), flux2_case("flow.grad_norm"));
  EXPECT_TRUE(is_near(at::tensor(result.noise_levels), flux2_case("flow.sigma"), 1e-6));
  run.expect_weights(kLora, run.in_file("lora/diffusers"));
}

TEST(Flux2Flow, NoiseLevelsAndWeightsAreThoseOfDiffusers) {
  const auto generator = [] { return at::detail::createCPUGenerator(9); };
  EXPECT_TRUE(is_near(schedule_places(at::rand({6}, generator()), {}), flux2_case("density.u_none"), 1e-6));
  EXPECT_TRUE(is_near(schedule_places(at::rand({6}, generator()), {.noise_levels = "mode"}),
                      flux2_case("density.u_mode"), 1e-6));
  EXPECT_TRUE(is_near(schedule_places(at::randn({6}, generator()), {.noise_levels = "logit_normal"}),
                      flux2_case("density.u_logit_normal"), 1e-6));
  for (const std::string weighting : {"sigma_sqrt", "cosmap"}) {
    const Tensor& expected = flux2_case("density.weight_" + weighting);
    EXPECT_TRUE(is_near(loss_weights(flux2_case("density.sigma"), weighting) / expected,
                        at::ones_like(expected), 1e-6));
  }
}

const std::vector<std::string> kDopsd = {"method.name=dopsd", "method.teacher_decay=0.9",
                                         "method.teacher_warmup_decay=0.5", "method.teacher_warmup_steps=2"};
const std::string kLastStudent = "dopsd/checkpoint-000000003";
const std::string kLastTeacher = kLastStudent + "/teacher";

/// LightX2V's evaluation: each row at its own size and with its own seed.
void expect_evaluation(const Adapted& run, int64_t iteration) {
  const Json& cases = reference_cases("flux2")["dopsd"];
  const auto expect_picture = [&](SampleRequest request, const std::string& folder, int64_t row) {
    const std::string file =
        cat("dopsd/eval/iter-", zero_padded(iteration, 9), folder, zero_padded(row, 5), ".png");
    const Image expected = flux2_picture(file);
    request.size = {expected.width, expected.height};
    request.seed = 42 + row;
    request.options = {{"steps", 4}};
    EXPECT_TRUE(
        is_near(to_tensor(run.model->decode(run.model->sample(request, {}))[0]), to_tensor(expected), 2))
        << file;
  };
  for (int64_t row = 0; row < 3; ++row) expect_picture({.prompts = {cases["val"][row]["prompt"]}}, "/", row);
  for (int64_t row = 0; row < 2; ++row) {
    expect_picture({.prompts = {cases["teacher_prompt"]},
                    .references = {{run.latent_of(cat("train_", 2 - row, ".png"))}},
                    .by_teacher = true},
                   "/teacher/", row);
  }
}

/// The student's states, and both estimates of the clean picture at each: [student, teacher] for each step.
std::vector<Tensors> expect_rollout(const Adapted& run, const Batch& batch, const std::string& prefix) {
  const auto& model = dynamic_cast<const flux2::Flux2Model&>(*run.model);
  std::vector<std::string> captions;
  std::vector<Tensors> pictures;
  for (const Example& example : batch.examples) {
    captions.push_back(example.caption);
    pictures.push_back({example.latent});
  }
  Pass pass = model.compute().pass();
  Pass teacher_pass = model.teacher_pass(pass);
  const flux2::Conditioning shown =
      model.conditioning(std::vector(captions.size(), flux2::MethodOptions{}.teacher_prompt), pictures, pass);
  EXPECT_TRUE(
      is_near(flux2::to_tokens(shown.references[0]), flux2_case(prefix + "ref_tokens"), kFlux2Tolerance));
  std::vector<Tensors> estimates;
  const auto observe = [&](const SamplerStep& step) {
    if (step.done == step.total) return;
    const Tensor level = step.state.new_full({step.state.size(0)}, step.noise_level);
    const Tensor taught =
        step.state - step.noise_level *
                         flux2::predict_velocity(model.transformer(), step.state, level, shown, teacher_pass);
    for (const auto& [name, latents] :
         TensorMap{{"states", step.state}, {"x0_student", step.estimate}, {"x0_teacher", taught}})
      EXPECT_TRUE(is_near(flux2::to_tokens(latents), flux2_case(prefix + name)[step.done], kFlux2Tolerance))
          << prefix << name;
    estimates.push_back({step.estimate, taught});
  };
  flux2::sample(model.transformer(), flux2_case(prefix + "noise"),
                model.conditioning(captions, std::vector<Tensors>(captions.size()), pass), {}, pass, observe);
  return estimates;
}

void expect_trajectory_picture(const Adapted& run, const std::vector<Tensors>& estimates) {
  const Tensor canvas =
      to_tensor(flux2_picture("dopsd/trajectory/iter-000000003/student_teacher_x0_traj.png"));
  for (int64_t row = 0; row < std::ssize(estimates); ++row) {
    for (const int64_t column : {0, 1}) {
      const Tensor panel = to_tensor(run.model->decode(estimates[row][column])[0]);
      const Tensor stored = canvas.narrow(1, 32 + row * (panel.size(1) + 12), panel.size(1))
                                .narrow(2, 68 + column * (panel.size(2) + 12), panel.size(2));
      EXPECT_TRUE(is_near(panel, stored, 2)) << row << " " << column;
    }
  }
}

TEST_P(Flux2, ThreeDopsdStepsEndWithTheAdaptersAndPicturesOfLightX2v) {
  Adapted run(device(), kDopsd);
  run.set_weights(kLora, Adapted::in_cases("dopsd.init.student."));
  run.set_weights(kTeacher, Adapted::in_cases("dopsd.init.teacher."));
  expect_evaluation(run, 0);
  for (int step = 1; step <= 3; ++step) {
    const std::string prefix = cat("dopsd.it", step, ".");
    const Batch batch = run.batch_of(reference_cases("flux2")["dopsd"]["batches"][step - 1]);
    const std::vector<Tensors> estimates = expect_rollout(run, batch, prefix);
    if (step == 3) expect_trajectory_picture(run, estimates);
    const StepResult result =
        run.learner->train({batch}, step, 1e-3, GivenDraws(flux2_case(prefix + "noise")));
    expect_losses(result, prefix);
    expect_relative(result.metrics.at("grad_norm"), flux2_case(prefix + "grad_norm"));
    if (step > 1) continue;
    run.expect_weights(kLora, Adapted::in_cases(prefix + "student."));
    run.expect_weights(kTeacher, Adapted::in_cases(prefix + "teacher."));
  }
  run.expect_weights(kLora, run.in_file(kLastStudent));
  run.expect_weights(kTeacher, run.in_file(kLastTeacher));
  expect_evaluation(run, 3);
}

TEST_P(Flux2, DopsdGradientsAreThoseOfLightX2v) {
  Adapted run(device(), kDopsd);
  run.set_weights(kLora, Adapted::in_cases("dopsd.init.student."));
  run.set_weights(kTeacher, Adapted::in_cases("dopsd.init.teacher."));
  const Batch batch = run.batch_of({0, 1});
  const GivenDraws draws(flux2_case("dopsd.it1.noise"));
  StepRecord record;
  StepContext context(batch, 1, 1, draws, run.model->compute().pass(), record);
  flux2::DopsdMethod(dynamic_cast<flux2::Flux2Model&>(*run.model), {}).accumulate(batch, context);
  for (const auto& [name, weight] : weights_of(*run.model->adapter())) {
    const Tensor& expected = flux2_case("dopsd.it1.grad." + name);
    EXPECT_TRUE(is_near(weight.grad(), expected, 1e-3 * expected.abs().max().item<double>())) << name;
  }
  for (const auto& [name, weight] : weights_of(*run.model->adapter(kTeacher)))
    EXPECT_FALSE(weight.grad().defined());
}

TEST_P(Flux2, ATeacherMaySeeTheCaptionAndALongRolloutRepeatsTheLastWeight) {
  Adapted run(device(), {"method.name=dopsd", "method.rollout_steps=5", "method.teacher_sees_caption=true"},
              48);
  run.set_weights(kLora, run.in_file(kLastStudent));
  run.set_weights(kTeacher, run.in_file(kLastTeacher));
  expect_losses(run.learner->measure({run.batch_of({1})}, 1, GivenDraws(seeded_noise({1, 16, 4, 6}, 104))),
                "dopsd.variant.");
}

TEST_P(Flux2, ExamplesOfOtherSizesShareAStep) {
  Adapted run(device(), {});
  Batch mixed = run.batch_of({0, 2, 1});
  mixed.examples[2].references = {mixed.examples[1].latent};
  const StepResult together = run.learner->measure({mixed}, 1, SeededDraws(0));
  for (int64_t at = 0; at < 3; ++at)
    EXPECT_FLOAT_EQ(run.learner->measure({{{mixed.examples[at]}, at}}, 1, SeededDraws(0)).metrics.at("loss"),
                    together.example_losses.at(at));
  mixed.examples[2].references.clear();
  EXPECT_NE(run.learner->measure({mixed}, 1, SeededDraws(0)).example_losses[2], together.example_losses[2]);
}

}  // namespace
}  // namespace calotype::test
