#include "core/families/flux2/sampler.h"
#include "tests/flux2/fixture.h"

namespace calotype::test {
namespace {

/// The targets of diffusers' DreamBooth example.
LoraOptions dreambooth_options() {
  return {{"to_q", "to_k", "to_v", "to_out.0", "to_qkv_mlp_proj", "attn.to_out"}, 4, 8};
}

TEST_P(Flux2, AnAdapterActsAtItsStrengthAndOnlyInItsOwnPass) {
  const auto adapter = lora_at(flux2_reference("lora/diffusers"));
  EXPECT_TRUE(is_near(dit_output(adapter), flux2_case("lora.dit_out"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(dit_output(adapter, 0.5), flux2_case("lora.dit_out_half"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(dit_output(), flux2_case("dit.out"), kFlux2Tolerance));

  Pass half = new_pass();
  half.adapters = half.adapters.with(adapter, transformer, 0.5);
  Pass both = half;
  both.adapters = both.adapters.with(lora_at(flux2_reference("lora/folded")), transformer, 0.5);
  EXPECT_TRUE(is_near(dit_output(both), flux2_case("lora.dit_out"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(dit_output(half), flux2_case("lora.dit_out_half"), kFlux2Tolerance));
}

TEST_P(Flux2, MergingGivesWhatTheAdapterGives) {
  const auto adapter = lora_at(flux2_reference("lora/diffusers"));
  for (const char* expected : {"lora.dit_out_half", "lora.dit_out"}) {
    for (const auto& [layer, update] : adapter->paired_with(transformer))
      layer->weight().value = update->added_to(layer->weight().value, 0.5);
    EXPECT_TRUE(is_near(dit_output(), flux2_case(expected), kFlux2Tolerance));
  }
}

TEST_P(Flux2, ANewAdapterChangesNothingAndEveryLinearLayerHeedsOne) {
  LoraOptions options = {.rank = 2};
  for (const auto& [name, layer] : linear_layers(transformer)) options.targets.push_back(name);
  const auto adapter = std::make_shared<LoraAdapter>(transformer, options);
  initialize_weights(*adapter, 0, {device()});
  EXPECT_TRUE(is_near(dit_output(adapter), dit_output(), 0));
  EXPECT_NEAR(adapter->layers()
                  .at("time_guidance_embed.timestep_embedder.linear_1")
                  ->down()
                  .value.std()
                  .item<double>(),
              0.5, 0.05);

  for (const auto& [name, layer] : adapter->layers()) layer->up().value.requires_grad_();
  dit_output(adapter).square().sum().backward();
  for (const auto& [name, layer] : adapter->layers()) {
    const Tensor gradient = layer->up().value.grad();
    EXPECT_TRUE(gradient.defined() && gradient.any().item<bool>()) << name;
  }
}

TEST_P(Flux2, TargetsMatchWholeNamesAndAdaptersOnlyFittingModels) {
  const auto layers_for = [&](const char* target) {
    return LoraAdapter(transformer, {{target}}).layers().size();
  };
  EXPECT_EQ(layers_for("to_out.0"), 2);  // the double blocks
  EXPECT_EQ(layers_for("to_out"), 3);    // the single ones
  EXPECT_THAT(refusal_of([&] { layers_for("o_q"); }),
              testing::AllOf(HasSubstr("'o_q' matches no"), HasSubstr("to_out.0")));
  EXPECT_THAT(refusal_of([&] { layers_for("norm_q"); }), HasSubstr("matches no linear layer"));
  EXPECT_THAT(refusal_of([&] { return LoraAdapter(transformer, {{"to_q"}, 0}); }),
              HasSubstr("must be above 0"));

  const auto adapter = lora_at(flux2_reference("lora/diffusers"));
  for (const char* changes : {R"({"num_attention_heads": 3})", R"({"num_layers": 1})"}) {
    flux2::Transformer other(flux2::Architecture::read(changed_config("model/transformer", changes)));
    EXPECT_THAT(refusal_of([&] { return ActiveAdapters().with(adapter, other); }),
                HasSubstr("made for another model"));
  }
}

TEST_P(Flux2, AnAdapterOnAFrozenBaseGetsTheGradientsOfDiffusers) {
  const Tensor clean = autoencoder()->encode(input("flow.pixels"));
  EXPECT_TRUE(is_near(clean, flux2_case("flow.x0"), kFlux2Tolerance));
  const Tensor noisy = at::lerp(clean, input("flow.noise"), input("flow.sigma").view({-1, 1, 1, 1}));
  const auto expect_relative = [](const Tensor& actual, const std::string& name, double share) {
    EXPECT_TRUE(is_near(actual, flux2_case(name), share * flux2_case(name).abs().max().item<double>()))
        << name;
  };
  for (const bool recompute : {false, true}) {
    SCOPED_TRACE(recompute ? "recomputed" : "kept");
    const auto adapter = std::make_shared<LoraAdapter>(transformer, dreambooth_options());
    for (const auto& [name, parameter] : adapter->parameters())
      parameter->value = input("flow.init." + name).clone().requires_grad_();
    Pass pass = {device(), at::kFloat, BlockRunner(recompute), ActiveAdapters().with(adapter, transformer)};
    const Tensor velocity =
        flux2::predict_velocity(transformer, noisy, input("flow.sigma"), {input("flow.embeds")}, pass);
    EXPECT_TRUE(is_near(velocity, flux2_case("flow.pred"), kFlux2Tolerance));
    const Tensor loss = at::mse_loss(velocity, input("flow.noise") - clean);
    expect_relative(loss, "flow.loss", 1e-4);

    // As with a teacher, another adapter runs before the backward pass does.
    pass.adapters =
        ActiveAdapters().with(lora_at(flux2_reference("lora/native_names.safetensors")), transformer);
    dit_output(pass);
    loss.backward();

    Tensors gradients;
    for (const auto& [name, weight] : weights_of(*adapter)) {
      expect_relative(weight.grad(), "flow.grad." + name, 1e-3);
      gradients.push_back(weight.grad().flatten());
    }
    expect_relative(at::cat(gradients).norm(), "flow.grad_norm", 1e-4);
    for (const auto& [name, weight] : weights_of(transformer)) EXPECT_FALSE(weight.grad().defined()) << name;
  }
}

}  // namespace
}  // namespace calotype::test
