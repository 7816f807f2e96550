#include "core/train/t5_prompts.h"

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/nn/torch_archive_writer.h"
#include "tests/support/hub.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

PromptEncoder prompts_from(const std::string& path, int64_t tokens = 512) {
  return {{{"tokens", tokens}, {"path", path}}, FetchOptions()};
}

TEST(T5Prompts, ReadsTheLayoutOfGrnsAuthors) {
  const Json& cases = reference_cases("grn").at("text_enc");
  const auto prompts = cases.at("prompts").get<std::vector<std::string>>();
  for (const char* folder : {"model", "model/umt5-xxl"}) {
    const PromptEncoder encoder = prompts_from(source_path("tests/reference/grn") / folder);
    EXPECT_EQ(Json(encoder.tokenize(prompts)), cases.at("ids"));
    Pass pass;
    const auto near = is_near(at::cat(encoder.encode(prompts, pass)),
                              reference_tensors("grn").at("text_enc.features"), 1e-4);
    EXPECT_TRUE(near);
    RecordProperty("features", near.message());
  }
  EXPECT_THAT(refusal_of([] { prompts_from(source_path("tests/reference/grn/real")); }),
              testing::HasSubstr("real has neither text_encoder/ nor"));
}

TEST(T5Prompts, TrainsOneSharedTableAndWritesItForEachLayer) {
  T5Encoder encoder({.vocabulary = 9,
                     .width = 8,
                     .hidden = 8,
                     .layers = 3,
                     .heads = 2,
                     .head_size = 4,
                     .shares_position_bias = true});
  initialize_weights(encoder, 0, {});
  StoredTensors stored;
  for (const auto& [name, weight] : weights_of(encoder)) stored[name] = store_tensor(weight);
  const Workspace workspace;
  write_torch_archive(workspace / "t5.pth", native_t5(stored));
  const StoredT5 reopened = open_t5(workspace / "t5.pth");
  T5Encoder unshared(reopened.config);
  load_weights(unshared, reopened.weights, {}, "t5.pth");

  const auto table_gradients = [](T5Encoder& network, bool recompute) {
    for (const auto& [name, weight] : weights_of(network)) weight.requires_grad_();
    Pass pass = {.blocks = BlockRunner(recompute)};
    network.forward({{3, 1, 4, 1, 5}}, pass).select(2, 0).sum().backward();
    Tensors gradients;
    for (const auto& [name, weight] : weights_of(network)) {
      if (name.find(kT5BiasTable) != std::string::npos) gradients.push_back(weight.grad());
    }
    return at::stack(gradients);
  };
  const Tensor separate = table_gradients(unshared, false);
  ASSERT_EQ(separate.size(0), 3);
  const Tensor sum = separate.sum(0, true);
  EXPECT_TRUE(is_near(table_gradients(encoder, true), sum, 1e-4 * sum.abs().max().item<double>()));
}

class RealFlanT5 : public WithRealModel {
 protected:
  void SetUp() override { fetch_or_skip("google/flan-t5-small", folder_); }

  fs::path folder_;
};

TEST_F(RealFlanT5, MatchesTransformers) {
  const Json& cases = reference_cases("flan_t5_small");
  const PromptEncoder encoder = prompts_from("google/flan-t5-small");
  const auto prompts = cases.at("prompts").get<std::vector<std::string>>();
  EXPECT_EQ(Json(encoder.tokenize(prompts)), cases.at("ids"));
  Pass pass;
  const Tensors states = encoder.encode(prompts, pass);
  for (size_t row = 0; row < states.size(); ++row) {
    const std::string name = cat("states", row);
    const auto near =
        is_near(states[row].slice(1, 0, {}, 8), reference_tensors("flan_t5_small").at(name), 1e-5);
    EXPECT_TRUE(near) << name;
    RecordProperty(name, near.message());
  }

  const Json file = read_json_file(folder_ / "tokenizer.json");
  const Tokenizer tokenizer(file, "tokenizer.json");
  const std::vector<Normalizer> normalizers = read_normalizers(file.at("normalizer"), "tokenizer.json");
  for (const Json& example : cases.at("texts")) {
    std::string text = example.at("text");
    EXPECT_EQ(Json(tokenizer.encode(text)), example.at("ids")) << text;
    for (const Normalizer& normalizer : normalizers) text = normalizer(text);
    EXPECT_EQ(text, example.at("normalized").get<std::string>());
  }
}

}  // namespace
}  // namespace calotype::test
