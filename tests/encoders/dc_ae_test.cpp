#include "core/encoders/dc_ae.h"

#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/formats/weights.h"
#include "tests/encoders/expectations.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

fs::path dc_ae_fixture(const std::string& name) {
  return source_path("tests/reference/dc_ae") / name;
}

const Tensor& dc_ae_case(const std::string& name) {
  return reference_tensors("dc_ae").at(name);
}

DcAeConfig dc_ae_config(const std::string& name) {
  return DcAeConfig::read(PublishedConfig::beside(dc_ae_fixture(name)));
}

Tensor dc_ae_pixels() {
  return to_signed_unit(dc_ae_case("vae.image_u8"));
}

TEST(DcAe, BothStylesMatchDiffusers) {
  for (const std::string name : {"vae", "vae_shuffle"}) {
    const auto model = load_autoencoder(DcAe::description(dc_ae_fixture(name)), {});
    const double factor = dc_ae_config(name).scaling_factor;
    EXPECT_EQ(model->compression(), 32);
    EXPECT_TRUE(is_relatively_near(model->encode(dc_ae_pixels()) / factor, dc_ae_case(name + ".latent")))
        << name;
    EXPECT_TRUE(
        is_relatively_near(model->decode(dc_ae_case("vae.z") * factor), dc_ae_case(name + ".decoded")))
        << name;
  }
}

TEST(DcAe, StagesAndTheVitBlockMatchDiffusers) {
  const auto model = DcAe::load(dc_ae_fixture("vae"), {});
  EXPECT_TRUE(
      is_relatively_near(model->encoder().through_stage(dc_ae_pixels(), 3), dc_ae_case("vae.enc_stage3")));
  EXPECT_TRUE(is_relatively_near(model->decoder().through_stage(dc_ae_case("vae.z"), 4),
                                 dc_ae_case("vae.dec_stage4")));

  const DcAeConfig config = dc_ae_config("vae");
  const StoredTensors stored = tensors_under(read_weights(dc_ae_fixture("vae")), "encoder.down_blocks.5.0.");
  dc_ae::VitBlock block(config.encoder.stages[5], config.head_size);
  dc_ae::MultiscaleAttention attention(config.encoder.stages[5], config.head_size);
  load_weights(block, stored, {}, "block");
  load_weights(attention, tensors_under(stored, "attn."), {}, "attention");
  EXPECT_TRUE(is_relatively_near(attention.forward(dc_ae_case("vae_vit.x")), dc_ae_case("vae_vit.attn")));
  EXPECT_TRUE(is_relatively_near(block.forward(dc_ae_case("vae_vit.x")), dc_ae_case("vae_vit.out")));
}

TEST(DcAe, TilingMatchesDiffusers) {
  const auto model = load_autoencoder(DcAe::description(dc_ae_fixture("vae"), Tiling{96, 64}), {});
  const double factor = dc_ae_config("vae").scaling_factor;
  const Tensor pixels = to_signed_unit(dc_ae_case("train.images_u8").slice(0, 0, 1));
  EXPECT_TRUE(is_relatively_near(model->encode(pixels) / factor, dc_ae_case("vae_tiled.latent")));
  EXPECT_TRUE(
      is_relatively_near(model->decode(dc_ae_case("vae_tiled.z") * factor), dc_ae_case("vae_tiled.decoded")));
  EXPECT_TRUE(
      is_relatively_near(model->encode(dc_ae_pixels()) / factor, dc_ae_case("vae.latent")));  // one tile
}

TEST(DcAe, MatchesNitsLatentsAndSample) {
  const TensorMap& cases = reference_tensors("nit");
  const auto model = DcAe::load(source_path("tests/reference/nit/model/vae"), {});
  const TensorMap pictures = load_tensors(dc_ae_fixture("nit_pixels.safetensors"));
  ASSERT_EQ(pictures.size(), 7U);
  for (const auto& [item, picture] : pictures) {
    const Tensor pixels = to_signed_unit(picture.permute({2, 0, 1}));
    const TensorMap cached =
        load_tensors(source_path(cat("tests/reference/nit/data/latents/", item, ".safetensors")));
    EXPECT_TRUE(is_near(model->encode(at::stack({pixels, pixels.flip(2)})), cached.at("latent"), 1e-4))
        << item;
  }
  EXPECT_TRUE(
      is_near(model->decode(from_patches(cases.at("heun.final"), 3, 2)), cases.at("heun.decoded"), 5e-4));
}

TEST(DcAe, EachHalfLeavesMemoryAndComesBack) {
  const auto model = DcAe::load(dc_ae_fixture("vae"), {});
  const auto expect_loaded = [&](const std::string& prefix) {
    for (const auto& [name, parameter] : model->parameters()) {
      ASSERT_EQ(parameter->value.defined(), name.starts_with(prefix)) << name;
    }
  };
  const Tensor latents = model->encode(dc_ae_pixels());
  model->unload_encoder();
  expect_loaded("decoder.");
  model->unload_decoder();
  EXPECT_TRUE(is_near(model->encode(dc_ae_pixels()), latents, 0));
  expect_loaded("encoder.");
}

TEST(DcAe, Bf16StaysCloseAndFp16IsNeverUsed) {
  for (const std::string name : {"vae", "vae_shuffle"}) {
    const Tensor expected = dc_ae_case(name + ".latent") * dc_ae_config(name).scaling_factor;
    const Tensor rough = DcAe::load(dc_ae_fixture(name), {.dtype = at::kBFloat16})->encode(dc_ae_pixels());
    EXPECT_EQ(rough.scalar_type(), at::kFloat);
    EXPECT_GT(at::cosine_similarity(rough.flatten(1), expected.flatten(1)).min().item<double>(), 0.99)
        << name;
    EXPECT_TRUE(is_relatively_near(
        DcAe::load(dc_ae_fixture(name), {.dtype = at::kHalf})->encode(dc_ae_pixels()), expected));
  }
}

TEST(DcAe, PublishedSizesHaveTheirListedTensors) {
  for (const char* name : {"f32c32-sana", "f32c32-in-1.0", "f64c128-in-1.0", "f128c512-in-1.0"}) {
    DcAe model(dc_ae_config(cat("real/dc-ae-", name)));
    EXPECT_TRUE(has_listed_tensors(model, dc_ae_fixture(cat("real/dc-ae-", name, "/tensors.json")))) << name;
  }
}

TEST(DcAe, BadConfigsAndSizesAreRefused) {
  const Json good = read_json_file(dc_ae_fixture("vae/config.json"));
  const Json changes = Json::parse(R"({"_class_name": "AutoencoderKL", "latent_channels": 7,
      "encoder_layers_per_block": [1, 1], "decoder_act_fns": "tanh", "scaling_factor": 0,
      "encoder_qkv_multiscales": [[], [], [], [4], [5], [5]], "decoder_block_out_channels": [8, 24, 24, 32, 32, 32]})");
  for (const auto& change : changes.items()) {
    Json config = good;
    config[change.key()] = change.value();
    EXPECT_THAT(refusal_of([&] { DcAeConfig::read({config, "c.json"}); }),
                testing::StartsWith("c.json: " + change.key()));
  }
  EXPECT_THAT(refusal_of([] { DcAe::load(dc_ae_fixture("vae"), {}, Tiling{96, 48}); }),
              testing::HasSubstr("multiples of 32"));
  EXPECT_THAT(refusal_of([] { DcAe::load(dc_ae_fixture("vae"), {})->encode(at::zeros({1, 3, 32, 40})); }),
              testing::HasSubstr("40 x 32"));
}

}  // namespace
}  // namespace calotype::test
