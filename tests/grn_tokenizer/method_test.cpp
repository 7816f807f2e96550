#include "core/config/loader.h"
#include "core/families/catalog.h"
#include "core/families/grn/tokenizer_method.h"
#include "core/families/registry.h"
#include "core/train/learner.h"
#include "tests/encoders/expectations.h"
#include "tests/grn_tokenizer/formula_lpips.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

class TokenizerStep : public testing::TestWithParam<at::DeviceType> {
 protected:
  Settings settings_with(const std::vector<std::string>& overrides) const {
    return load_config(
        workspace.write("config.yaml", "model: {family: grn}\nmethod: {name: tokenizer}\ndata: {path: .}\n"),
        overrides, family_catalog());
  }

  std::unique_ptr<Model> model_for(const Settings& settings, at::ScalarType dtype = at::kFloat) const {
    const Family& family = all_families().named("grn");
    ModelDescription description = {.family = "grn"};
    family.design(description, settings, 0, {});
    return family.build(description, {GetParam(), dtype},
                        load_autoencoder(description.autoencoder, {GetParam()}));
  }

  void start(std::vector<std::string> overrides, at::ScalarType dtype = at::kFloat) {
    overrides.insert(overrides.end(), {"model.width=4", "model.decoder_width=4", "model.latent_channels=3"});
    const Settings settings = settings_with(overrides);
    learner.reset();
    model = model_for(settings, dtype);
    auto method = model->make_method(settings, {});
    for (const Part& part : model->trained_parts())
      initialize_weights(*part.module, 0, part.policy.placement);
    learner.emplace(*model, std::move(method), settings.section<OptimizerConfig>("optimizer"),
                    EmaConfig{.enabled = false});
  }

  /// The gradients of one step as the optimiser saw them, end to end.
  Tensor clipped_gradients(const std::string& role) const {
    Tensors all;
    for (const StateFile& file : learner->state_files()) {
      if (file.name.parent_path() != "state" || !file.name.filename().string().starts_with(role + "."))
        continue;
      for (const auto& [name, weight] : weights_of(*model->part(role).module))
        all.push_back(file.pieces.at(name + ".exp_avg").get().flatten() / (1 - 0.9));
    }
    return at::cat(all);
  }

  /// Of `loss` for one part, end to end.
  Tensor gradients_of(const Tensor& loss, const std::string& role) const {
    Tensors weights;
    for (const auto& [name, weight] : weights_of(*model->part(role).module)) weights.push_back(weight);
    loss.backward({}, /*retain_graph=*/true, /*create_graph=*/false, weights);
    Tensors all;
    for (const Tensor& weight : weights) {
      all.push_back((weight.grad().defined() ? weight.grad() : at::zeros_like(weight)).flatten());
      weight.mutable_grad().reset();
    }
    return at::cat(all);
  }

  Workspace workspace;
  Tensor clip =
      reference_tensors("grn").at("tok_video.pixels")[0].slice(1, 0, 5).slice(2, 0, 16).slice(3, 0, 32);
  std::unique_ptr<Model> model;
  std::optional<Learner> learner;
};

INSTANTIATE_TEST_SUITE_P(On, TokenizerStep, testing::ValuesIn(devices_to_test()), device_test_name);

TEST_P(TokenizerStep, GivesEachAdversaryItsOwnLossAndClipsThemApart) {
  start({"method.lpips_files=" + write_formula_lpips(workspace / "lpips.safetensors").string(),
         "method.perceptual_weight=0.7", "method.adversarial_weight=0.3", "optimizer.clip_norm=0.01"});
  const auto& discriminator =
      dynamic_cast<const grn::PatchDiscriminator&>(*model->part(grn::kPatchCritic).module);
  const auto verdict = [&](const Tensor& x) {
    return discriminator.forward(x, grn::PatchDiscriminator::Weights::Trained);
  };
  const Tensor pixels = to_signed_unit(clip).to(GetParam());
  const Tensor z = model->autoencoder().encode(pixels.unsqueeze(0));
  const Tensor made = model->autoencoder().decode(Hbq().straight_through(z))[0].transpose(0, 1);
  const Tensor real = pixels.transpose(0, 1);
  const Tensor distance =
      dynamic_cast<const Lpips&>(*model->part(grn::kPerceptual).module).distance(real, made);
  const std::map<std::string, Tensor> losses = {
      {kAutoencoder, (made - real).abs().mean() + 0.7 * distance.mean() - 0.3 * verdict(made).mean()},
      {grn::kPatchCritic,
       0.5 * ((1 - verdict(real)).clamp_min(0) + (1 + verdict(made)).clamp_min(0)).mean()}};
  TensorMap expected;
  for (const auto& [role, loss] : losses) expected[role] = gradients_of(loss, role);

  const StepResult result = learner->train({{.examples = {{.levels = clip}}}}, 1, 1e-3, SeededDraws(0));
  EXPECT_NEAR(result.metrics.at("loss"), losses.at(kAutoencoder).item<double>(), 1e-5);
  EXPECT_NEAR(result.metrics.at("discriminator"), losses.at(grn::kPatchCritic).item<double>(), 1e-5);
  for (const auto& [role, gradient] : expected) {
    const auto norm = gradient.to(at::kDouble).norm().item<double>();
    EXPECT_NEAR(result.metrics.at("grad_norm_" + role), norm, 1e-4 * norm);
    EXPECT_TRUE(is_relatively_near(clipped_gradients(role), gradient * 0.01 / norm)) << role;
  }
}

TEST_P(TokenizerStep, RoundsUnlessItIsTheBaselineAndObeysMasks) {
  const Tensor still = clip.narrow(1, 0, 1);
  const Tensor pixels = to_signed_unit(still).unsqueeze(0).to(GetParam());
  for (const bool rounds : {true, false}) {
    start({"model.rounds=1", rounds ? "method.quantise=true" : "method.quantise=false"});
    const Tensor z = model->autoencoder().encode(pixels);
    const Tensor errors = (model->autoencoder().decode(rounds ? z.sign() / 2 : z) - pixels).abs();
    const auto measured = [&](const Tensor& mask) {
      return learner->measure({{.examples = {{.mask = mask, .levels = still}}}}, 0, SeededDraws(0)).metrics;
    };
    EXPECT_NEAR(measured({}).at("loss"), errors.mean().item<double>(), 1e-5);
    EXPECT_NEAR(measured({}).at("rounding_error"), (z.sign() / 2 - z).square().mean().item<double>(), 1e-5);
    EXPECT_NEAR(measured(at::tensor({1.0F, 0.0F}).view({1, 2})).at("loss"),
                errors.slice(4, 0, 16).mean().item<double>() / 2, 1e-5);
  }
}

TEST_P(TokenizerStep, TakesClipsAndStillsTogetherInBf16) {
  const Batch mixed = {.examples = {{.levels = clip}, {.levels = clip.narrow(1, 0, 1)}}};
  std::vector<double> errors;
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    start({"method.adversarial_weight=0.3"}, dtype);
    const StepResult result = learner->train({mixed}, 1, 1e-3, SeededDraws(0));
    EXPECT_EQ(result.fault, "");
    errors.push_back(result.metrics.at("l1"));
  }
  EXPECT_NE(errors[0], errors[1]);
  EXPECT_NEAR(errors[0], errors[1], 0.02 * errors[0]);
}

TEST_P(TokenizerStep, HasThePublishedSizesAsPresets) {
  for (const int channels : {16, 64}) {
    const Json config =
        read_json_file(source_path(cat("tests/reference/grn/real/tokenizer_", channels, "/config.json")));
    const Settings settings =
        settings_with({cat("model.preset=HBQ-", channels), "method.perceptual_weight=0"});
    EXPECT_EQ(model_for(settings)->trained_parameter_count(), config.at("parameters"));
  }
}

}  // namespace
}  // namespace calotype::test
