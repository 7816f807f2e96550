#include <algorithm>

#include "tests/flux2/fixture.h"

namespace calotype::test {
namespace {

/// The tensors of one of the fixture's files, with parts of their names replaced.
TensorMap respelt(const std::string& file, const TextMap& changes = {}) {
  TensorMap tensors;
  for (const auto& [key, tensor] : load_tensors(flux2_reference(file))) {
    std::string name = key;
    for (const auto& [from, to] : changes) {
      if (const size_t at = name.find(from); at != std::string::npos) name.replace(at, from.size(), to);
    }
    tensors[name] = tensor;
  }
  return tensors;
}

constexpr const char* kUnfoldedLora = "lora/diffusers/pytorch_lora_weights.safetensors";  // r = 4, alpha = 8
constexpr const char* kNativeLora = "lora/native_names.safetensors";

TEST_P(Flux2, ReadsLorasUnderTheNamesOfDiffusersAndComfyUi) {
  EXPECT_TRUE(is_near(dit_output(lora_at(flux2_reference("lora/folded"))), flux2_case("lora.dit_out"),
                      kFlux2Tolerance));
  EXPECT_TRUE(is_near(dit_output(lora_at(flux2_reference(kNativeLora))), flux2_case("lora.dit_out_native"),
                      kFlux2Tolerance));
  // LightX2V mixes lora.down with lora_A.
  const std::string mixed = "dopsd/checkpoint-000000003/pytorch_lora_weights.safetensors";
  const TensorMap expected =
      respelt(mixed, {{"transformer.", ""}, {"lora.down", "lora_A"}, {"lora.up", "lora_B"}});
  const TensorMap read = weights_of(*lora_at(flux2_reference(mixed)));
  EXPECT_EQ(read.size(), expected.size());
  for (const auto& [name, weight] : read) EXPECT_TRUE(is_near(weight, expected.at(name), 0));
}

TEST_P(Flux2, ReadsKohyasNamesAndAlphas) {
  TensorMap tensors;
  for (const auto& [key, tensor] : respelt(kNativeLora, {{"diffusion_model", "lora_unet"}})) {
    std::string stem = key.substr(0, key.rfind(".lora_"));
    std::ranges::replace(stem, '.', '_');
    tensors[stem + (key.ends_with("A.weight") ? ".lora_down.weight" : ".lora_up.weight")] = tensor;
    tensors[stem + ".alpha"] = at::scalar_tensor(0.5, at::kHalf);  // at rank 2
  }
  const Workspace workspace;
  save_tensors(workspace / "kohya.safetensors", tensors);
  EXPECT_TRUE(is_near(dit_output(lora_at(workspace / "kohya.safetensors"), 4),
                      flux2_case("lora.dit_out_native"), kFlux2Tolerance));
}

TEST_P(Flux2, ReadsPeftsScaleFromItsConfig) {
  const Workspace workspace;
  save_tensors(workspace / kPeftLoraFile, respelt(kUnfoldedLora, {{"transformer.", "base_model.model."}}));
  EXPECT_THAT(refusal_of([&] { lora_at(workspace.path()); }), HasSubstr("adapter_config.json is missing"));
  const auto with_config = [&](const char* config) {
    workspace.write(kPeftConfigFile, config);
    return lora_at(workspace.path());
  };
  for (const char* config :
       {R"({"r": 4, "lora_alpha": 8})", R"({"r": 4, "lora_alpha": 4, "use_rslora": true})"})
    EXPECT_TRUE(is_near(dit_output(with_config(config)), flux2_case("lora.dit_out"), kFlux2Tolerance))
        << config;
  const auto adapter =
      with_config(R"({"lora_alpha": 8, "alpha_pattern": {"to_q": 2, "^transformer_blocks.1.attn.to_k": 1}})");
  EXPECT_EQ(adapter->layers().at("transformer_blocks.0.attn.to_q")->scale(), 0.5);
  EXPECT_EQ(adapter->layers().at("transformer_blocks.0.attn.to_k")->scale(), 2);
  EXPECT_EQ(adapter->layers().at("transformer_blocks.1.attn.to_k")->scale(), 0.25);
  EXPECT_THAT(refusal_of([&] { with_config(R"({"alpha_pattern": {".*_q": 2}})"); }),
              HasSubstr("regular expressions"));
}

TEST_P(Flux2, WritesWhatDiffusersAndComfyUiWouldHave) {
  const Workspace workspace;
  const auto expect_written = [&](const char* from, LoraDialect dialect, const char* like) {
    const fs::path file = workspace / "lora.safetensors";
    write_lora(file, *lora_at(flux2_reference(from)), dialect, native, {{"modelspec.title", "Dog"}});
    EXPECT_EQ(read_safetensors(file).metadata, (TextMap{{"format", "pt"}, {"modelspec.title", "Dog"}}));
    TensorMap written = load_tensors(file);
    const TensorMap expected = respelt(like);
    EXPECT_EQ(written.size(), expected.size());
    for (const auto& [name, tensor] : expected) EXPECT_TRUE(is_near(written[name], tensor, 0)) << name;
  };
  expect_written(kUnfoldedLora, LoraDialect::Diffusers, "lora/folded/pytorch_lora_weights.safetensors");
  expect_written(kNativeLora, LoraDialect::ComfyUi, kNativeLora);
}

TEST_P(Flux2, EveryDialectKeepsTheTrainedStrength) {
  // Two thirds of a fused layer, a layer whose halves swap, and two ranks.
  const auto adapter =
      std::make_shared<LoraAdapter>(transformer, LoraOptions{{"to_q", "to_v", "norm_out.linear"}, 4, 6});
  adapter->add_layer("proj_out", *linear_layers(transformer).at("proj_out"), 2, 1);
  for (const auto& [name, parameter] : adapter->parameters()) parameter->init = Init::normal(0.1);
  initialize_weights(*adapter, 0, {device()});
  const Tensor expected = dit_output(adapter);
  ASSERT_FALSE(is_near(expected, dit_output(), 0.1));

  const std::map<LoraDialect, std::pair<const char*, Shape>> samples = {
      {LoraDialect::Diffusers, {"transformer.transformer_blocks.1.attn.to_v.lora_B.weight", {48, 4}}},
      {LoraDialect::Peft, {"base_model.model.transformer_blocks.1.attn.to_v.lora_B.weight", {48, 4}}},
      {LoraDialect::Kohya, {"lora_unet_double_blocks_1_img_attn_qkv.lora_up.weight", {144, 8}}},
      {LoraDialect::ComfyUi, {"diffusion_model.double_blocks.1.img_attn.qkv.lora_B.weight", {144, 8}}}};
  for (const auto& [dialect, sample] : samples) {
    const Workspace workspace;
    const fs::path file = workspace / kPeftLoraFile;
    write_lora(file, *adapter, dialect, native);
    EXPECT_TRUE(is_near(dit_output(lora_at(file)), expected, kFlux2Tolerance)) << sample.first;
    const TensorMap written = load_tensors(file);
    EXPECT_EQ(written.at(sample.first).sizes(), sample.second);
    if (dialect != LoraDialect::ComfyUi) continue;
    EXPECT_TRUE(
        is_near(written.at("diffusion_model.final_layer.adaLN_modulation.1.lora_B.weight").chunk(2)[0],
                1.5 * adapter->layers().at("norm_out.linear")->up().value.chunk(2)[1], 1e-6));
  }
}

TEST_P(Flux2, ALoraThatDoesNotFitIsRefused) {
  const Workspace workspace;
  const auto refusal_with = [&](const TensorMap& changes) {
    TensorMap tensors = respelt(kNativeLora);
    for (const auto& [name, tensor] : changes) tensors[name] = tensor;
    save_tensors(workspace / "bad.safetensors", tensors);
    return refusal_of([&] { lora_at(workspace / "bad.safetensors"); });
  };
  const Tensor down = at::ones({2, 48});
  const std::string layer = "diffusion_model.single_blocks.0.linear1";
  for (const std::string& key : {layer + ".dora_scale", layer + ".lora_down.weight",
                                 std::string("diffusion_model.single_blocks.3.linear1.lora_A.weight")})
    EXPECT_THAT(refusal_with({{key, down}}), HasSubstr("1 tensor with no place in this model: " + key));
  EXPECT_THAT(refusal_with({{"transformer.proj_out.lora_A.weight", down}}),
              HasSubstr("proj_out lacks its matrix B"));
  EXPECT_THAT(refusal_with({{layer + ".lora_A.weight", at::ones({2, 64})}}),
              HasSubstr("needs [r, 48] and [432, r]"));
  EXPECT_THAT(refusal_with({{layer + ".lora_A.weight", down / 0}}), HasSubstr("not finite"));
  EXPECT_THAT(refusal_with({{layer + ".lora_A.weight", down.to(at::kChar)}}), HasSubstr("stored as I8"));
  EXPECT_THAT(refusal_with({{layer + ".alpha", down}}), HasSubstr("not one number"));
  EXPECT_THAT(refusal_with({{"transformer_blocks.0.attn.to_k.lora_A.weight", down},
                            {"transformer_blocks.0.attn.to_k.lora_B.weight", down.t()}}),
              HasSubstr("second update of transformer_blocks.0.attn.to_k"));
  EXPECT_THAT(refusal_of([&] { lora_at(workspace.path()); }), HasSubstr("holds neither"));
}

}  // namespace
}  // namespace calotype::test
