#include "core/families/flux2/sampler.h"
#include "tests/flux2/fixture.h"

namespace calotype::test {
namespace {

TEST_P(Flux2, EveryStageOfTheTransformerMatchesDiffusers) {
  Pass pass = new_pass();
  const Module& first = transformer.double_block(0);
  const Module& last = transformer.double_block(1);
  const Module& single = transformer.single_block(0);
  for (const Module* block : {&first, &last, &single}) pass.blocks.tap(*block);
  EXPECT_TRUE(is_near(dit_output(pass), flux2_case("dit.out"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(transformer.embed_noise_levels(input("dit.sigma"), pass), flux2_case("dit.temb"),
                      kFlux2Tolerance));
  EXPECT_TRUE(is_near(pass.blocks.tapped(first)[0], flux2_case("dit.double0_txt"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(pass.blocks.tapped(first)[1], flux2_case("dit.double0_img"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(at::cat(pass.blocks.tapped(last), 1), flux2_case("dit.single0_in"), kFlux2Tolerance));
  EXPECT_TRUE(is_near(pass.blocks.tapped(single)[0], flux2_case("dit.single0_out"), kFlux2Tolerance));
}

TEST_P(Flux2, ReferenceTokensFollowThePicture) {
  const Tensor coordinates = at::cat({flux2_case("dit.img_ids")[0], flux2_case("dit.ref_ids")[0]});
  const Tensor turns =
      flux2::rotary_table(stored.architecture, 7, coordinates, device()).turns().repeat_interleave(2, 1);
  EXPECT_TRUE(is_near(at::real(turns), flux2_case("dit.rope_cos"), 1e-6));
  EXPECT_TRUE(is_near(at::imag(turns), flux2_case("dit.rope_sin"), 1e-6));
  Pass pass = new_pass();
  EXPECT_TRUE(is_near(transformer.forward(at::cat({input("dit.x"), input("dit.ref_x")}, 1), coordinates,
                                          input("dit.context"), input("dit.sigma"), pass),
                      flux2_case("dit.ref_out"), kFlux2Tolerance));
}

TEST_P(Flux2, Bf16StaysCloseToFp32) {
  const auto relative_error = [](const Tensor& rough, const char* name) {
    return ((rough - input(name)).norm() / input(name).norm()).item<double>();
  };
  const Placement narrow = {device(), at::kBFloat16};
  load_weights(transformer, stored.weights, narrow, "The fixture");
  Pass pass = new_pass(at::kBFloat16);
  const flux2::PromptEncoder encoder(flux2_reference("model"));
  const auto prompts = reference_cases("flux2")["text"]["prompts"].get<std::vector<std::string>>();
  EXPECT_LT(relative_error(encoder.encode(prompts, pass, 32), "text.embeds"), 0.1);
  const Tensor latents =
      Flux2Autoencoder::load(flux2_reference("model/vae"), narrow)->encode(input("vae.image"));
  EXPECT_LT(relative_error(flux2::to_tokens(latents), "vae.tokens"), 0.1);
  pass.adapters = pass.adapters.with(lora_at(flux2_reference("lora/diffusers")), transformer);
  EXPECT_LT(relative_error(dit_output(pass), "lora.dit_out"), 0.1);
}

/// The authors' name for each of ours, but for the fused projections.
std::string authors_name(std::string name) {
  const bool is_single = name.starts_with("single_transformer");
  const std::vector<std::pair<std::string, std::string>> changes = {
      {"single_transformer_blocks", "single_blocks"},
      {"transformer_blocks", "double_blocks"},
      {"attn.norm_q.weight", is_single ? "norm.query_norm.scale" : "img_attn.norm.query_norm.scale"},
      {"attn.norm_k.weight", is_single ? "norm.key_norm.scale" : "img_attn.norm.key_norm.scale"},
      {"attn.norm_added_q.weight", "txt_attn.norm.query_norm.scale"},
      {"attn.norm_added_k.weight", "txt_attn.norm.key_norm.scale"},
      {"attn.to_qkv_mlp_proj", "linear1"},
      {"attn.to_out.0", "img_attn.proj"},
      {"attn.to_out", "linear2"},
      {"attn.to_add_out", "txt_attn.proj"},
      {"ff.linear_in", "img_mlp.0"},
      {"ff.linear_out", "img_mlp.2"},
      {"ff_context.linear_in", "txt_mlp.0"},
      {"ff_context.linear_out", "txt_mlp.2"},
      {"x_embedder", "img_in"},
      {"context_embedder", "txt_in"},
      {"time_guidance_embed.timestep_embedder.linear_1", "time_in.in_layer"},
      {"time_guidance_embed.timestep_embedder.linear_2", "time_in.out_layer"},
      {".linear.weight", ".lin.weight"},
      {"norm_out.lin", "final_layer.adaLN_modulation.1"},
      {"proj_out", "final_layer.linear"}};
  for (const auto& [ours, theirs] : changes) {
    if (const size_t at = name.find(ours); at != std::string::npos) name.replace(at, ours.size(), theirs);
  }
  return name;
}

TensorMap in_authors_layout(const TensorMap& ours, int64_t double_blocks, const std::string& prefix = "") {
  TensorMap theirs;
  for (const auto& [name, tensor] : ours) theirs[prefix + authors_name(name)] = tensor;
  for (int64_t index = 0; index < double_blocks; ++index) {
    const std::string block = cat(prefix, "double_blocks.", index, ".");
    const auto take = [&](const char* name) {
      return theirs.extract(cat(block, "attn.", name, ".weight")).mapped();
    };
    theirs[block + "img_attn.qkv.weight"] = at::cat({take("to_q"), take("to_k"), take("to_v")});
    theirs[block + "txt_attn.qkv.weight"] =
        at::cat({take("add_q_proj"), take("add_k_proj"), take("add_v_proj")});
  }
  Tensor& last = theirs[prefix + "final_layer.adaLN_modulation.1.weight"];
  last = at::cat({last.chunk(2)[1], last.chunk(2)[0]});
  return theirs;
}

TEST_P(Flux2, ASingleFileUnderTheAuthorsNamesHoldsTheSameWeights) {
  const Workspace workspace;
  const TensorMap weights = weights_of(transformer);
  for (const std::string prefix : {"", "model.diffusion_model."}) {
    const fs::path file = workspace / (prefix + "klein.safetensors");
    save_tensors(file, in_authors_layout(weights, 2, prefix));
    const flux2::StoredTransformer opened = flux2::open_transformer(file);
    flux2::Transformer loaded(opened.architecture);
    load_weights(loaded, opened.weights, {}, file.string());
    EXPECT_EQ(weights_of(loaded).size(), weights.size());
    for (const auto& [name, weight] : weights_of(loaded))
      EXPECT_TRUE(is_near(weight, weights.at(name), 0)) << name;
  }
}

TEST(Flux2Layouts, TheRealSizesHaveTheirListedTensorsInBothLayouts) {
  const std::map<std::string, int64_t> counts = {{"real/klein-4B/transformer", 3'875'544'576},
                                                 {"real/klein-9B/transformer", 9'078'581'248}};
  for (const auto& [folder, count] : counts) {
    flux2::Transformer model(flux2::Architecture::read(changed_config(folder, "{}")));
    EXPECT_TRUE(has_listed_tensors(model, flux2_reference(folder) / "tensors.json"));
    EXPECT_EQ(model.parameter_count(), count);

    TensorMap shapes;
    for (const auto& [name, listed] : listed_tensors(folder))
      shapes[name] = at::empty(listed.shape, at::kMeta);
    StoredTensors single_file;
    for (const auto& [name, tensor] : in_authors_layout(shapes, model.architecture().double_blocks))
      single_file[name].shape = tensor.sizes().vec();
    const flux2::StoredTransformer opened = flux2::from_native_layout(single_file, "klein");
    EXPECT_TRUE(opened.architecture == model.architecture());
    EXPECT_EQ(compare_weights(model, opened.weights).text(), "");

    single_file["guidance_in.in_layer.weight"] = {};
    EXPECT_THAT(refusal_of([&] { flux2::from_native_layout(single_file, "dev"); }),
                HasSubstr("dev embeds guidance"));
  }
}

TEST(Flux2Layouts, OtherModelsAreRefused) {
  const auto refusal = [](const char* changes) {
    return refusal_of([&] { flux2::Architecture::read(changed_config("model/transformer", changes)); });
  };
  EXPECT_THAT(refusal(R"({"guidance_embeds": true})"), HasSubstr("guidance_embeds must be false"));
  EXPECT_THAT(refusal(R"({"axes_dims_rope": [4, 8, 6, 8]})"), HasSubstr("add up to attention_head_dim"));
  EXPECT_THAT(refusal(R"({"_class_name": "FluxTransformer2DModel"})"), HasSubstr("_class_name"));
  EXPECT_THAT(refusal_of([] { flux2::open_transformer(flux2_reference("model/vae")); }),
              HasSubstr("is not a FLUX.2-klein transformer"));
}

TEST(Flux2Layouts, AModelIsDistilledOnlyIfItsIndexSaysSo) {
  EXPECT_TRUE(flux2::is_distilled(flux2_reference("model")));
  const Workspace workspace;
  workspace.write("model_index.json", "{}");
  EXPECT_FALSE(flux2::is_distilled(workspace.path()));
}

}  // namespace
}  // namespace calotype::test
