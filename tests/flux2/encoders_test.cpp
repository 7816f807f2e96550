#include "core/families/flux2/sampler.h"
#include "tests/flux2/fixture.h"

namespace calotype::test {
namespace {

TEST_P(Flux2, PromptsBecomeTheStatesOfTransformers) {
  const Json& cases = reference_cases("flux2");
  for (const Json& one : cases["tokenizer"]["cases"])
    EXPECT_EQ(flux2::chat_text(one["prompt"].get<std::string>()), one["text"].get<std::string>());

  const flux2::PromptEncoder encoder = prompt_encoder();
  const auto prompts = cases["text"]["prompts"].get<std::vector<std::string>>();
  const auto tokens = encoder.tokenize(prompts, 32);  // one row is padded and one is cut
  EXPECT_TRUE(is_near(tokens.ids, flux2_case("text.input_ids"), 0));
  EXPECT_TRUE(is_near(tokens.is_text, flux2_case("text.attention_mask"), 0));
  Pass pass = new_pass();
  EXPECT_TRUE(is_near(Qwen3::load(flux2_reference("model/text_encoder"), 1, {device()})
                          ->hidden_states(tokens.ids, tokens.is_text, {1}, pass)[0],
                      flux2_case("text.hidden_1"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(encoder.encode(prompts, pass, 32), flux2_case("text.embeds"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(encoder.encode({cases["sample"]["prompt"].get<std::string>()}, pass),
                      flux2_case("sample.embeds"), kFlux2Tolerance));
  EXPECT_EQ(encoder.width(), stored.architecture.text_width);
}

TEST(Flux2Text, TheRealSizesHaveTheirListedTensors) {
  for (const char* folder : {"real/klein-4B/text_encoder", "real/klein-9B/text_encoder"}) {
    const StoredTensors listed = listed_tensors(folder);
    Qwen3 all_layers(Qwen3Config::read(changed_config(folder, "{}"), 36));
    Mismatch mismatch = compare_weights(all_layers, listed);
    std::erase(mismatch.unexpected, "lm_head.weight");
    EXPECT_EQ(mismatch.text(), "  unexpected (1): model.norm.weight");
    Qwen3 needed(Qwen3Config::read(changed_config(folder, "{}"), 27));
    EXPECT_EQ(compare_weights(needed, needed.needed_of(listed)).text(), "");
  }
}

TEST(Flux2Text, ReadsNewerConfigsAndRefusesOtherNetworks) {
  const auto read = [](const char* changes) {
    return Qwen3Config::read(changed_config("model/text_encoder", changes), 27);
  };
  EXPECT_EQ(read(R"({"rope_theta": null, "rope_parameters": {"rope_theta": 500}})").theta, 500);
  EXPECT_THAT(refusal_of([&] { read(R"({"num_hidden_layers": 26})"); }), HasSubstr("num_hidden_layers"));
  EXPECT_THAT(refusal_of([&] { read(R"({"model_type": "mistral3"})"); }), HasSubstr("must be qwen3"));
  EXPECT_THAT(refusal_of([&] { read(R"({"rope_parameters": {"rope_type": "yarn"}})"); }),
              HasSubstr("rope_type"));
  EXPECT_THAT(refusal_of([&] { read(R"({"num_key_value_heads": 3})"); }), HasSubstr("a divisor"));
}

TEST(Flux2Text, RefusesATokenizerOfAnotherModel) {
  const Workspace workspace;
  fs::create_directory_symlink(flux2_reference("model/text_encoder"), workspace / "text_encoder");
  const auto refusal_with = [&](const char* key, const Json& value) {
    Json tokenizer = read_json_file(flux2_reference("model/tokenizer/tokenizer.json"));
    tokenizer["added_tokens"][0][key] = value;
    workspace.write("tokenizer/tokenizer.json", to_json_text(tokenizer));
    return refusal_of([&] { return flux2::PromptEncoder(workspace.path()); });
  };
  EXPECT_THAT(refusal_with("content", "<pad>"), HasSubstr("lacks the token <|endoftext|>"));
  EXPECT_THAT(refusal_with("id", 452), HasSubstr("has ids up to 452"));
}

TEST_P(Flux2, TheAutoencoderMatchesDiffusers) {
  const auto model = autoencoder();
  EXPECT_EQ(model->compression(), 16);
  EXPECT_EQ(model->latent_channels(), stored.architecture.channels);
  EXPECT_TRUE(is_near(flux2::to_tokens(model->encode(flux2_case("vae.image"))), flux2_case("vae.tokens"),
                      kFlux2Tolerance));

  TensorMap weights = weights_of(*model);
  const Tensor folded = at::pixel_unshuffle(input("vae.decode_in"), 2);
  const Tensor latents = (folded - weights["bn.running_mean"].view({-1, 1, 1})) /
                         (weights["bn.running_var"] + 1e-4).sqrt().view({-1, 1, 1});
  EXPECT_TRUE(is_near(model->decode(latents.cpu()), flux2_case("vae.decode_out"), kFlux2Tolerance));
}

TEST_P(Flux2, TheAutoencoderWorksInTilesAndAHalfAtATime) {
  const auto whole = autoencoder();
  const auto tiled = autoencoder(Tiling{48, 32});
  EXPECT_NE(tiled->encoding_settings(), whole->encoding_settings());
  const auto corner = [](const Tensor& x, int64_t side) { return x.slice(2, 0, side).slice(3, 0, side); };
  const auto is_loaded = [&](const char* name) { return weights_of(*tiled).at(name).defined(); };
  tiled->unload_encoder();
  tiled->unload_decoder();

  const Tensor pixels = input("flow.pixels");
  const Tensor latents = tiled->encode(pixels);
  EXPECT_EQ(latents.sizes(), flux2_case("flow.x0").sizes());
  EXPECT_TRUE(is_near(corner(latents, 2), corner(whole->encode(corner(pixels, 48)), 2), kFlux2Tolerance));
  EXPECT_FALSE(is_loaded("decoder.conv_in.weight"));

  tiled->unload_encoder();
  const Tensor decoded = tiled->decode(latents);
  EXPECT_EQ(decoded.sizes(), pixels.sizes());
  EXPECT_TRUE(is_near(corner(decoded, 32), corner(whole->decode(corner(latents, 3)), 32), kFlux2Tolerance));
  EXPECT_FALSE(is_loaded("encoder.conv_in.weight"));
  EXPECT_THAT(refusal_of([&] { whole->encode(corner(pixels, 40)); }), HasSubstr("multiples of 16"));
}

TEST(Flux2Pictures, TheRealAutoencoderHasItsListedTensors) {
  for (const char* folder : {"real/klein-4B/vae", "real/klein-9B/vae"}) {
    Flux2Autoencoder model(Flux2AutoencoderConfig::read(changed_config(folder, "{}")));
    EXPECT_TRUE(has_listed_tensors(model, flux2_reference(folder) / "tensors.json"));
    EXPECT_EQ(model.parameter_count(), 84'046'115);
  }
}

TEST(Flux2Pictures, TheDecoderMayHaveItsOwnWidths) {
  const auto read = [](const char* changes) {
    return Flux2AutoencoderConfig::read(changed_config("model/vae", changes));
  };
  EXPECT_EQ(read(R"({"decoder_block_out_channels": [4, 8, 8, 12]})").decoder.widths, (Shape{4, 8, 8, 12}));
  EXPECT_THAT(refusal_of([&] { read(R"({"decoder_block_out_channels": [4, 8]})"); }),
              HasSubstr("as long as"));
  EXPECT_THAT(refusal_of([&] { read(R"({"norm_num_groups": 5})"); }),
              HasSubstr("multiples of norm_num_groups"));
  EXPECT_THAT(refusal_of([&] { read(R"({"_class_name": "AutoencoderKL"})"); }), HasSubstr("_class_name"));
}

}  // namespace
}  // namespace calotype::test
