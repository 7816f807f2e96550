#include "core/base/text.h"

#include <gmock/gmock.h>

#include "core/encoders/t5.h"
#include "core/formats/weights.h"
#include "core/text/cleaning.h"
#include "core/text/tokenizer.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"
#include "tests/wan/fixture.h"

namespace calotype::test {
namespace {

constexpr double kT5Tolerance = 2e-5;
constexpr const char* kT5Folder = "model/text_encoder";
constexpr const char* kT5NativeFile = "model_native/models_t5_umt5-xxl-enc-bf16.pth";

std::shared_ptr<T5Encoder> loaded_t5(const StoredT5& stored = open_t5(wan_reference(kT5Folder))) {
  auto encoder = std::make_shared<T5Encoder>(stored.config);
  load_weights(*encoder, stored.weights, {}, "the fixture");
  return encoder;
}

/// The first is the longer.
std::vector<TokenIds> t5_prompts() {
  const Tokenizer tokenizer = Tokenizer::read(wan_reference("model/tokenizer/tokenizer.json"));
  std::vector<TokenIds> rows;
  for (const Json& prompt : reference_cases("wan")["text"]["prompts"])
    rows.push_back(tokenizer.encode(clean_prompt(prompt.get<std::string>()), 512));
  return rows;
}

TEST(WanText, PromptsBecomeTheContextOfTransformers) {
  const std::vector<TokenIds> rows = t5_prompts();
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    EXPECT_TRUE(is_near(at::tensor(rows[row], at::kLong),
                        wan_case("text.ids")[row].masked_select(wan_case("text.mask")[row] > 0), 0));
  }
  const Tensor expected = wan_case("text.context").narrow(1, 0, std::ssize(rows[0]));
  Pass pass;
  const Tensor context = loaded_t5()->forward(rows, pass);
  EXPECT_TRUE(is_near(context, expected, kT5Tolerance));
  EXPECT_EQ(context[1].slice(0, std::ssize(rows[1])).count_nonzero().item<int64_t>(), 0);

  pass.dtype = at::kBFloat16;
  const Tensor coarse = loaded_t5()->forward(rows, pass, {});
  EXPECT_EQ(coarse.scalar_type(), at::kBFloat16);
  EXPECT_LT(((coarse - expected).norm() / expected.norm()).item<double>(), 0.05);
}

TEST(WanText, DistantTokensShareBuckets) {
  const auto encoder = loaded_t5();
  EXPECT_TRUE(
      is_near(encoder->config().buckets_of(wan_case("text.bucket_offsets")), wan_case("text.buckets"), 0));
  const Tensor ids = wan_case("text_long.ids");
  const TokenIds row(ids.data_ptr<int64_t>(), ids.data_ptr<int64_t>() + ids.numel());
  Pass pass;
  EXPECT_TRUE(is_near(encoder->forward({row}, pass), wan_case("text_long.hidden"), kT5Tolerance));
}

TEST(WanText, BothLayoutsHoldTheSameEncoder) {
  const StoredT5 folder = open_t5(wan_reference(kT5Folder));
  const StoredT5 native = open_t5(wan_reference(kT5NativeFile));
  EXPECT_EQ(native.config, folder.config);
  Pass pass;
  EXPECT_TRUE(is_near(loaded_t5(native)->forward(t5_prompts(), pass),
                      loaded_t5(folder)->forward(t5_prompts(), pass), 0));
  EXPECT_EQ(hash_stored(native_t5(folder.weights)), hash_stored(read_weights(wan_reference(kT5NativeFile))));
}

TEST(WanText, TheRealEncoderHasItsListedTensorsInBothLayouts) {
  T5Encoder encoder(T5Config::read(PublishedConfig::beside(wan_reference("real/umt5-xxl"))));
  EXPECT_TRUE(has_listed_tensors(encoder, wan_reference("real/umt5-xxl/tensors.json")));
  EXPECT_EQ(encoder.parameter_count(), 5'680'910'336);
  EXPECT_EQ(encoder.blocks().size(), 24);
  StoredTensors described;
  for (const auto& [name, parameter] : encoder.parameters()) described[name].shape = parameter->shape;
  Json shapes;
  for (const auto& [name, tensor] : native_t5(described)) shapes[name] = tensor.shape;
  EXPECT_EQ(shapes, read_json_file(wan_reference("real/umt5-xxl/native_tensors.json")));
}

TEST(WanText, AWrittenFolderIsReadBackWithEitherNameOfTheEmbeddings) {
  const Workspace workspace;
  const auto encoder = loaded_t5();
  T5Config config = encoder->config();
  config.dropout = 0;
  config.longest_distance = 64;
  config.epsilon = 1e-5;
  workspace.write("t5/config.json", to_json_text(config.to_config()));
  TensorMap weights = weights_of(*encoder);
  const Tensor table = weights.at("shared.weight");
  weights["encoder.embed_tokens.weight"] = table;
  weights["decoder.final_layer_norm.weight"] = at::ones({config.width});
  for (const bool has_both : {true, false}) {
    if (!has_both) weights.erase("shared.weight");
    save_tensors(workspace / "t5/model.safetensors", weights);
    const StoredT5 stored = open_t5(workspace / "t5");
    EXPECT_EQ(stored.config, config);
    EXPECT_TRUE(is_near(load_tensor(stored.weights.at("shared.weight")), table, 0));
  }
}

TEST(WanText, DropoutKeepsTheMeanAndDiffersBySiteAndLayer) {
  const T5Dropout dropout = {.rate = 0.25, .seeds = {7}, .lengths = {100}};
  const Tensor ones = at::ones({1, 100, 400});
  const Tensor dropped = dropout.apply(ones, "a", 0, {1});
  EXPECT_NEAR((dropped == 0).to(at::kFloat).mean().item<double>(), 0.25, 0.01);
  EXPECT_NEAR(dropped.mean().item<double>(), 1, 0.015);
  EXPECT_FALSE(dropped.equal(dropout.apply(ones, "b", 0, {1})));
  EXPECT_FALSE(dropped.equal(dropout.apply(ones, "a", 1, {1})));
}

TEST(WanText, DropoutOfARowDependsOnItsSeedAndNotOnTheBatch) {
  const auto encoder = loaded_t5();
  const std::vector<TokenIds> rows = t5_prompts();
  Pass pass;
  const Tensor alone = encoder->forward({rows[1]}, pass, {2})[0];
  const Tensor together = encoder->forward(rows, pass, {1, 2})[1];
  EXPECT_TRUE(is_near(together.slice(0, 0, alone.size(0)), alone, kT5Tolerance));
  EXPECT_EQ(together.slice(0, alone.size(0)).count_nonzero().item<int64_t>(), 0);
  EXPECT_FALSE(is_near(encoder->forward({rows[1]}, pass, {3})[0], alone, 0.1));
  // More than the last site is at work: what that one keeps is not just the plain result, scaled.
  const Tensor plain = encoder->forward({rows[1]}, pass)[0];
  EXPECT_FALSE(is_near(plain * (alone != 0) / (1 - encoder->config().dropout), alone, 0.1));
}

TEST(WanText, RecomputationRepeatsTheDropoutInEveryGradient) {
  const auto gradients = [](bool recompute) {
    const auto encoder = loaded_t5();
    TensorMap weights = weights_of(*encoder);
    for (const auto& [name, weight] : weights) weight.requires_grad_();
    Pass pass = {.blocks = BlockRunner(recompute)};
    encoder->forward(t5_prompts(), pass, {1, 2}).sin().mean().backward();
    for (auto& [name, weight] : weights) weight = Tensor(weight.grad());
    return weights;
  };
  const TensorMap recomputed = gradients(true);
  for (const auto& [name, gradient] : gradients(false)) {
    ASSERT_TRUE(is_near(recomputed.at(name), gradient, 1e-7)) << name;
    EXPECT_GT(gradient.abs().max().item<double>(), 1e-5) << name;
  }
}

TEST(WanText, RefusesOtherNetworksAndForeignTokens) {
  using testing::HasSubstr;
  const Workspace workspace;
  fs::create_directory(workspace / "t5");
  fs::copy_file(wan_reference(kT5Folder) / "model.safetensors", workspace / "t5/model.safetensors");
  const auto refusal = [&](const char* path) { return refusal_of([&] { open_t5(workspace / path); }); };
  EXPECT_THAT(refusal("t5"), HasSubstr("config.json is missing"));
  const std::vector<std::pair<Json, const char*>> cases = {
      {{{"model_type", "bert"}}, "config.json: model_type must be umt5 or t5"},
      {{{"feed_forward_proj", "relu"}}, "feed_forward_proj must be gated-gelu"},
      {{{"dropout_rate", -0.1}}, "dropout_rate must be a number from 0, below 1"},
      {{{"dropout_rate", 1}}, "dropout_rate must be a number from 0, below 1"},
      {{{"relative_attention_max_distance", 8}}, "relative_attention_max_distance must be"},
      {{{"num_layers", 3}}, "missing (10): encoder.block.2."}};
  for (const auto& [change, message] : cases) {
    Json config = read_json_file(wan_reference(kT5Folder) / "config.json");
    config.merge_patch(change);
    workspace.write("t5/config.json", to_json_text(config));
    EXPECT_THAT(refusal("t5"), HasSubstr(message));
  }
  save_tensors(workspace / "part.safetensors", {{"token_embedding.weight", at::ones({4, 4})}});
  EXPECT_THAT(refusal("part.safetensors"), HasSubstr("part.safetensors has no matrix blocks.0."));

  Pass pass;
  for (const int64_t id : {-1, 136}) {
    EXPECT_THAT(refusal_of([&] { loaded_t5()->forward({{4, id}}, pass); }),
                HasSubstr(cat("knows 136 tokens, but a prompt has the id ", id)));
  }
}

}  // namespace
}  // namespace calotype::test
