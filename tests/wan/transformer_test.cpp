#include "core/families/wan/names.h"
#include "tests/support/tensor_bytes.h"
#include "tests/wan/fixture.h"

namespace calotype::test {
namespace {

Tensor dit_output(const wan::WanModel& model, const std::string& role, const std::string& cases = "dit.") {
  Pass pass = model.compute().pass();
  return model.predict(role, wan_case(cases + "x"), wan_case(cases + "t"), {wan_case("text.context")}, pass);
}

const wan::Transformer& transformer_of(const Model& model) {
  model.bring(kPredictor);
  return dynamic_cast<const wan::Transformer&>(*model.part(kPredictor).module);
}

TEST_P(Wan, BothExpertsGiveTheReferencesVelocityInBothLayouts) {
  for (const char* folder : {"model", "model_native"}) {
    const auto model = model_of(folder);
    EXPECT_TRUE(is_near(dit_output(*model, kPredictor), wan_case("dit.out_high"), kWanTolerance)) << folder;
    EXPECT_TRUE(is_near(dit_output(*model, wan::kLowExpert), wan_case("dit.out_low"), kWanTolerance))
        << folder;
    EXPECT_TRUE(is_near(dit_output(*model, kPredictor), wan_case("dit.out_high_native"), kWanTolerance))
        << folder;
  }
}

TEST_P(Wan, EveryStageOfTheTransformerMatches) {
  const auto model = model_of("model");
  const wan::Transformer& transformer = transformer_of(*model);
  Pass pass = model->compute().pass();
  const auto expect = [](const Tensor& actual, const char* name) {
    EXPECT_TRUE(is_near(actual, wan_case(name), kWanTolerance)) << name;
  };
  expect(transformer.embed_patches(wan_case("dit.x"), pass).flatten(1, 2), "dit.tokens");
  expect(transformer.embed_times(wan_case("dit.t"), pass).embedding.flatten(1), "dit.time_emb");
  expect(transformer.embed_times(wan_case("dit.t"), pass).modulation.flatten(1), "dit.time_mod");
  expect(transformer.embed_text(wan_case("text.context"), pass).narrow(1, 0, 40), "dit.text_emb_first40");
  const Tensor turns = wan::rotary_table(16, {3, 2, 3}, {}, device()).turns();
  expect(at::real(turns).repeat_interleave(2, 1), "dit.rope_cos");
  expect(at::imag(turns).repeat_interleave(2, 1), "dit.rope_sin");
  pass.blocks.tap(transformer.block(0));
  transformer.forward(wan_case("dit.x"), wan_case("dit.t"), wan_case("text.context"), pass);
  expect(pass.blocks.tapped(transformer.block(0))[0].flatten(1, 2), "dit.block0");
  expect(model->encode_text(reference_cases("wan")["text"]["prompts"], pass), "text.context");
}

TEST_P(Wan, PaddingCountsAsIfEachRowWereAttendedTo) {
  const auto model = model_of("model");
  Pass pass = model->compute().pass();
  const auto velocity = [&](const Tensor& text) {
    return transformer_of(*model).forward(wan_case("dit.x"), wan_case("dit.t"), text, pass).detach();
  };
  at::manual_seed(1);
  const Tensor full = at::randn_like(wan_case("text.context").narrow(1, 0, 24));
  for (const auto& [first, second] : {std::pair(0, 0), {1, 9}, {22, 3}, {5, 23}, {24, 0}}) {
    const Tensor text = full.clone();
    text[0].slice(0, first).zero_();
    text[1].slice(0, second).zero_();
    // Text that is being trained keeps all its rows.
    EXPECT_TRUE(is_near(velocity(text), velocity(text.clone().requires_grad_()), 2e-5))
        << first << ", " << second;
  }
}

TEST_P(Wan, ALoraUnderTheAuthorsNamesChangesOnlyItsExpert) {
  const auto model = model_of("model");
  model->apply_lora(read_lora(wan_reference("lora_high.safetensors"), *model->part(kPredictor).module,
                              model->native_layers(), device()),
                    1);
  EXPECT_TRUE(is_near(dit_output(*model, kPredictor), wan_case("dit.out_high_lora"), kWanTolerance));
  EXPECT_TRUE(is_near(dit_output(*model, wan::kLowExpert), wan_case("dit.out_low"), kWanTolerance));
}

TEST_P(Wan, PicturesEnterAsChannelsOrAsACleanFrame) {
  const auto from_image = model_of("model_i2v");
  EXPECT_TRUE(
      is_near(dit_output(*from_image, kPredictor, "dit_i2v."), wan_case("dit_i2v.out_high"), kWanTolerance));
  const Image first = to_image(wan_case("clip.a")[0].select(1, 0));
  const Image last = to_image(wan_case("clip.a")[0].select(1, -1));
  EXPECT_TRUE(
      is_near(from_image->encode_pictures({first}, {.frames = 9})[0], wan_case("i2v.condition")[0], 5e-5));
  EXPECT_TRUE(is_near(from_image->encode_pictures({first, last}, {.frames = 9})[0],
                      wan_case("i2v.condition_first_last")[0], 5e-5));

  const Tensor by_token = wan_case("dit_ti2v.t").view({2, 3, -1});
  const Tensor by_frame = by_token.select(2, 0);
  ASSERT_TRUE(at::equal(by_token, by_frame.unsqueeze(2).expand_as(by_token)));
  const auto either = model_of("model_ti2v");
  Pass pass = either->compute().pass();
  EXPECT_TRUE(is_near(
      transformer_of(*either).forward(wan_case("dit_ti2v.x"), by_frame, wan_case("text.context"), pass),
      wan_case("dit_ti2v.out"), kWanTolerance));
}

TEST_P(Wan, Bf16KeepsTimestepsThatItCouldNotTellApart) {
  const auto model = load_wan(open_wan("model"), {device(), at::kBFloat16});
  const Tensor& expected = wan_case("dit.out_high");
  EXPECT_TRUE(is_near(dit_output(*model, kPredictor), expected, 0.03 * expected.abs().max().item<double>()));
  const Tensor embedded =
      transformer_of(*model).embed_times(at::tensor({999.0F, 1000.0F}), model->compute().pass()).embedding;
  EXPECT_FALSE(is_near(embedded[0], embedded[1], 1e-3));
}

TEST_P(Wan, TablesAndTheTimeEmbedderAreNeverRounded) {
  const ModelSource source = open_wan("model");
  for (const char* storage : {"bf16", "int8"}) {
    const auto model = load_model(source, {device(), at::kBFloat16}, all_families(), {}, {{storage}});
    const TensorMap weights = weights_of(*model->part(kPredictor).module);
    for (const char* name : {"scale_shift_table", "blocks.1.scale_shift_table", "blocks.0.norm2.weight",
                             "condition_embedder.time_embedder.linear_2.weight"})
      EXPECT_TRUE(is_near(weights.at(name), load_tensor(source.weights.at(kPredictor).at(name)), 0)) << name;
    for (const std::string& role : {kPredictor, wan::kLowExpert, kPredictor}) {
      const Tensor& expected = wan_case(role == kPredictor ? "dit.out_high" : "dit.out_low");
      EXPECT_TRUE(is_near(dit_output(dynamic_cast<const wan::WanModel&>(*model), role), expected,
                          0.05 * expected.abs().max().item<double>()))
          << storage;
    }
  }
}

TEST_P(Wan, ALongClipNeverMakesItsScoreMatrix) {
  const auto model = model_of("model");
  const wan::Transformer& transformer = transformer_of(*model);
  constexpr int64_t kFrames = 64;
  constexpr int64_t kTokens = kFrames * 8 * 8;
  const Tensor latents = at::randn({1, 16, kFrames, 16, 16}, device()).requires_grad_();
  const int64_t peak = TensorBytesPeak::of(GetParam(), [&] {
    Pass pass = {device(), at::kFloat, BlockRunner(true)};
    transformer.forward(latents, at::tensor({500.0F}), wan_case("text.context").narrow(0, 0, 1), pass)
        .sum()
        .backward();
    return latents.grad();
  });
  EXPECT_GT(peak, kTokens * 48 * 4);
  EXPECT_LT(peak, kTokens * kTokens * 4);  // the scores of one head
}

TEST(WanSizes, EachYieldsExactlyItsListedTensorsInBothLayouts) {
  for (const std::string size : {"T2V-1.3B", "TI2V-5B", "T2V-A14B", "I2V-A14B"}) {
    const fs::path folder =
        wan_reference(cat("real/wan2.", size == "T2V-1.3B" ? 1 : 2, "-", lower_ascii(size)));
    const wan::Network preset = wan::published_network(size);
    const Json native_config = read_json_file(folder / "native_config.json");
    EXPECT_EQ(wan::Architecture::read(PublishedConfig::beside(folder)), preset.architecture) << size;
    EXPECT_EQ(wan::Architecture::read_native({native_config, size}, 4096), preset.architecture) << size;
    const Json written = preset.architecture.to_native_config(preset.task);
    for (const auto& [key, value] : written.items())
      EXPECT_EQ(value, native_config[key]) << size << " " << key;
    EXPECT_EQ(preset.size_name(), size);

    wan::Transformer transformer(preset.architecture);
    EXPECT_TRUE(has_listed_tensors(transformer, folder / "tensors.json")) << size;
    StoredTensors own;
    for (const auto& [name, parameter] : transformer.parameters()) own[name].shape = parameter->shape;
    Json shapes;
    for (const auto& [name, tensor] : wan::with_native_names(own)) shapes[name] = tensor.shape;
    const Json listed = read_json_file(folder / "native_tensors.json");
    EXPECT_EQ(shapes.size(), listed.size());
    for (const auto& [name, shape] : listed.items()) EXPECT_EQ(shapes[name], shape) << size << " " << name;
    EXPECT_TRUE(compare_weights(transformer, wan::with_diffusers_names(wan::with_native_names(own))).empty());
  }
}

TEST(WanSizes, TheClipBranchIsRefusedByName) {
  Json config = read_json_file(wan_reference("model_i2v/transformer/config.json"));
  config["image_dim"] = 1280;
  EXPECT_THAT(refusal_of([&] { wan::Architecture::read({config, "config.json"}); }),
              HasSubstr("config.json: image_dim must be null (Wan 2.1's"));
}

}  // namespace
}  // namespace calotype::test
