#include "core/formats/weights.h"
#include "tests/sana/fixture.h"

namespace calotype::test {
namespace {

using sana::HeadMode;

TEST_P(Sana, EveryVariantMatchesDiffusersLayerByLayer) {
  for (const auto& [name, folder] : TextMap{{"student", "model/transformer"},
                                            {"teacher", "teacher/transformer"},
                                            {"v1", "variants/transformer_v1"}}) {
    const std::string prefix = cat("dit.", name, ".");
    const auto network = transformer_in(folder);
    const sana::Condition condition = dit_condition(prefix + "t");
    Pass pass = new_pass();
    const auto embedded = network->embed(input("dit.x"), condition, pass);
    EXPECT_TRUE(matches_case(embedded.tokens, prefix + "patch"));
    EXPECT_TRUE(matches_case(embedded.time, prefix + "emb"));
    EXPECT_TRUE(matches_case(embedded.modulation, prefix + "mod"));
    EXPECT_TRUE(matches_case(embedded.text, prefix + "caption"));
    const auto block = network->block(0).forward(embedded.tokens, embedded.modulation, embedded.text,
                                                 {3, condition.text, pass});
    EXPECT_TRUE(matches_case(block.self_attention, prefix + "block0_attn1"));
    EXPECT_TRUE(matches_case(block.cross_attention, prefix + "block0_attn2"));
    EXPECT_TRUE(matches_case(block.feed_forward, prefix + "block0_ff"));
    EXPECT_TRUE(matches_case(block.tokens, prefix + "block0"));
    EXPECT_TRUE(matches_case(network->forward(input("dit.x"), condition, pass), prefix + "out"));
  }
}

TEST(SanaSizes, EveryRealSizeHasExactlyItsListedTensors) {
  const Json sources = read_json_file(sana_reference("real/sources.json"));
  int checked = 0;
  for (const auto& [name, source] : sources.items()) {
    if (name.starts_with("dc-ae")) continue;  // tests/encoders has them
    const fs::path folder = sana_reference("real/" + name);
    const PublishedConfig config = PublishedConfig::beside(folder);
    std::shared_ptr<Module> module;
    if (name.starts_with("gemma")) {
      module = std::make_shared<Gemma2>(Gemma2Config::read(config));
    } else if (name.starts_with("disc_heads")) {
      module = std::make_shared<sana::Discriminator>(config.size("channels", 1, 9999),
                                                     config.length("head_block_ids", 9));
    } else {
      const auto architecture = sana::Architecture::read(config);
      Json published = read_json_file(folder / "config.json");
      published.erase("_diffusers_version");
      EXPECT_EQ(architecture.to_config(), published) << name;
      module = std::make_shared<sana::Transformer>(architecture);
    }
    EXPECT_TRUE(has_listed_tensors(*module, folder / "tensors.json")) << name;
    ++checked;
  }
  EXPECT_EQ(checked, 13);
}

TEST(SanaSizes, OlderConfigsTakeDefaultsAndOthersAreRefusedByKey) {
  const auto read = [](const char* changes) {
    Json values = read_json_file(sana_reference("real/sana_0.6b_1024/config.json"));
    values.merge_patch(Json::parse(changes));
    return sana::Architecture::read({values, "config.json"});
  };
  EXPECT_EQ(read(R"({"guidance_embeds": null, "guidance_embeds_scale": null, "timestep_scale": null})"),
            read("{}"));
  EXPECT_THAT(refusal_of([&] { read(R"({"patch_size": 2})"); }), HasSubstr("patch_size must be 1"));
  EXPECT_THAT(refusal_of([&] { read(R"({"qk_norm": "layer_norm"})"); }), HasSubstr("qk_norm must be"));
  EXPECT_THAT(refusal_of([&] { read(R"({"cross_attention_head_dim": 64})"); }),
              HasSubstr("cross_attention_head_dim"));
}

TEST_P(Sana, TheTrigFlowWrapperAndTheLogVarianceMatch) {
  const auto student = transformer_in("model/transformer");
  const sana::Condition condition = dit_condition("trig.t");
  Pass pass = new_pass();
  EXPECT_TRUE(matches_case(sana::trigflow(*student, input("dit.x"), condition, pass), "trig.student"));
  EXPECT_TRUE(
      matches_case(sana::trigflow(*transformer_in("teacher/transformer"), input("dit.x"), condition, pass),
                   "trig.teacher"));
  sana::LogVariance weighting(48);
  load_weights(weighting, read_weights(sana_reference("distill/logvar.safetensors")), {device()},
               "The fixture");
  EXPECT_TRUE(matches_case(
      weighting.forward(student->embed_time(condition.time, condition.guidance, pass)).unsqueeze(1),
      "trig.logvar"));
}

// The stored tangents are of the network that samples: they could not match with softmax among the tokens.
TEST_P(Sana, TheTangentIsTheExactDerivativeOfTheLinearAttentionNetwork) {
  const auto student = transformer_in("model/transformer");
  const auto tangent = [&](double along_x, double along_t, at::ScalarType dtype = at::kFloat) {
    Pass pass = {device(), dtype, BlockRunner(/*recompute=*/true)};
    return sana::trigflow_tangent(*student, input("dit.x"), dit_condition("trig.t"),
                                  along_x * input("trig.vx"), along_t * input("trig.vt").to(at::kDouble),
                                  pass);
  };
  EXPECT_TRUE(matches_case(tangent(1, 1), "trig.jvp"));
  EXPECT_TRUE(matches_case(tangent(1, 0), "trig.jvp_x_only"));
  EXPECT_TRUE(matches_case(tangent(0, 1), "trig.jvp_t_only"));
  const Tensor narrow = tangent(1, 1, at::kBFloat16);
  EXPECT_EQ(narrow.scalar_type(), at::kFloat);
  EXPECT_GT(at::cosine_similarity(narrow.flatten(), input("trig.jvp").flatten(), 0).item<double>(), 0.99);
}

TEST_P(Sana, ALongPromptTakesTheFusedKernelExceptForItsTangent) {
  const auto student = transformer_in("model/transformer");
  sana::Condition condition = dit_condition("trig.t");
  condition.text = {at::constant_pad_nd(condition.text.states, {0, 0, 0, 200}, 3),
                    at::constant_pad_nd(condition.text.is_text, {0, 200})};
  Pass pass = new_pass();
  EXPECT_TRUE(matches_case(sana::trigflow(*student, input("dit.x"), condition, pass), "trig.student"));
  EXPECT_TRUE(matches_case(
      sana::trigflow_tangent(*student, input("dit.x"), condition, input("trig.vx"), input("trig.vt"), pass),
      "trig.jvp"));
}

TEST_P(Sana, TheHeadsMatchInBothModes) {
  const auto heads = stored_heads();
  heads->settle();  // which must leave stored vectors alone
  Pass pass = new_pass();
  const Tensors features = sana::trigflow_features(*transformer_in("teacher/transformer"), input("dit.x"),
                                                   dit_condition("trig.t"), {0, 2}, pass);
  EXPECT_TRUE(matches_case(heads->forward(features, HeadMode::Judging, at::kFloat), "disc.logits"));
  EXPECT_TRUE(
      matches_case(heads->head(1).forward(input("head.x"), HeadMode::Judging).unsqueeze(1), "head.eval"));
  EXPECT_TRUE(
      matches_case(heads->head(1).forward(input("head.x"), HeadMode::Training).unsqueeze(1), "head.train"));
  for (const auto& [name, parameter] : heads->parameters()) {
    if (!parameter->is_buffer || !name.starts_with("1.")) continue;
    EXPECT_TRUE(matches_case(parameter->value, "head.after." + name.substr(2)));
  }
}

TEST_P(Sana, NewHeadsStartWithTheirSpectralNormsConverged) {
  sana::Discriminator heads(48, 2);
  initialize_weights(heads, 0, {device()});
  heads.settle();
  const TensorMap weights = weights_of(heads);
  for (const std::string layer : {"0.main.0.0", "0.main.1.fn.0", "1.cls"}) {
    const Tensor matrix = weights.at(layer + ".weight_orig").flatten(1);
    const Tensor divisor = weights.at(layer + ".weight_u").dot(matrix.mv(weights.at(layer + ".weight_v")));
    EXPECT_NEAR(divisor.item<double>() / at::linalg_svdvals(matrix.cpu())[0].item<double>(), 1, 0.03)
        << layer;
  }
}

TEST_P(Sana, TheHeadsTakeAnyBatchAndAnyNumberOfTokens) {
  const auto heads = stored_heads();
  const auto logits = [&](const Tensor& x) { return heads->head(0).forward(x, HeadMode::Judging); };
  at::manual_seed(0);
  for (const auto& [count, first_group] : {std::pair{9, 5}, {17, 6}, {20, 7}}) {
    const Tensor x = at::randn({count, 48, 6}).to(device());
    EXPECT_TRUE(is_near(logits(x).slice(0, 0, first_group), logits(x.slice(0, 0, first_group)), 1e-5))
        << count;
  }
  // Padding is circular, so a short ring is judged as its repetition is.
  const Tensor ring = at::randn({2, 48, 3}).to(device());
  EXPECT_TRUE(is_near(logits(ring).repeat({1, 4}), logits(ring.repeat({1, 1, 4})), 1e-4));
}

}  // namespace
}  // namespace calotype::test
