#include "core/base/text.h"
#include "tests/nit/fixture.h"

namespace calotype::test {
namespace {

class NitNetwork : public testing::TestWithParam<Compute> {
 protected:
  static Tensor input(const std::string& name) { return nit_case(name).to(GetParam().device); }
};

INSTANTIATE_TEST_SUITE_P(, NitNetwork, testing::ValuesIn(computes_to_test()), compute_name);

TEST_P(NitNetwork, EveryStageMatchesTheAuthors) {
  const auto model = load_reference_model("model", GetParam());
  const nit::Network& network = network_of(*model);
  const std::vector<nit::Grid> grids = grids_of(nit_case("net.hw"));
  Pass pass = GetParam().pass();
  for (int block = 0; block < 3; ++block) pass.blocks.tap(network.block(block));

  EXPECT_TRUE(is_near(network.forward(input("net.x"), input("net.t"), input("net.y"), grids, pass),
                      nit_case("net.out"), 1e-4));
  for (int block = 0; block < 3; ++block) {
    EXPECT_TRUE(is_near(pass.blocks.tapped(network.block(block))[0], nit_case(cat("net.block", block)), 1e-4))
        << block;
  }
  EXPECT_TRUE(
      is_near(network.project(pass.blocks.tapped(network.projected_block())[0]), nit_case("net.proj"), 1e-4));
  EXPECT_TRUE(is_near(network.embed_patches(input("net.x")), nit_case("net.x_embed"), 1e-4));
  EXPECT_TRUE(is_near(network.embed_times(input("net.t")), nit_case("net.t_embed"), 1e-4));

  const nit::Layout layout(grids, network.architecture(), pass.device);
  const Tensor turns = layout.rotary.turns().repeat_interleave(2, 1);
  EXPECT_TRUE(is_near(at::real(turns), nit_case("net.rope_cos"), 1e-4));
  EXPECT_TRUE(is_near(at::imag(turns), nit_case("net.rope_sin"), 1e-4));

  const Tensor table = weights_of(*model->part(kPredictor).module)["y_embedder.embedding_table.weight"];
  const Tensor condition = input("net.t_embed") + table.index_select(0, input("net.y"));
  const Tensors modulation = network.block(0).modulation().forward(at::silu(condition), layout);
  EXPECT_TRUE(is_near(network.block(0).attend(input("net.x_embed"), modulation, layout),
                      nit_case("net.block0_attn"), 1e-4));
}

TEST_P(NitNetwork, TheVariantWithPatchesAndLowRankModulationMatches) {
  const auto model = load_reference_model("variant", GetParam());
  const nit::Network& network = network_of(*model);
  const Tensor patches =
      at::cat({to_patches(input("variant.latent0"), 2), to_patches(input("variant.latent1"), 2)});
  EXPECT_TRUE(is_near(patches, nit_case("variant.x"), 0));
  Pass pass = GetParam().pass();
  pass.blocks.tap(network.projected_block());
  const Tensor velocity = network.forward(patches, input("variant.t"), input("variant.y"),
                                          grids_of(nit_case("variant.hw")), pass);
  EXPECT_TRUE(is_near(velocity, nit_case("variant.out"), 1e-4));
  EXPECT_TRUE(is_near(network.project(pass.blocks.tapped(network.projected_block())[0]),
                      nit_case("variant.proj"), 1e-4));
}

TEST_P(NitNetwork, PicturesOfOneSizeGiveWhatTheyGiveInAMixedPack) {
  const auto model = load_reference_model("model", GetParam());
  Pass pass = GetParam().pass();
  const Tensor twice = network_of(*model).forward(input("net.x").slice(0, 0, 15).repeat({2, 1, 1, 1}),
                                                  input("net.t")[0].repeat(2), input("net.y")[0].repeat(2),
                                                  {{3, 5}, {3, 5}}, pass);
  EXPECT_TRUE(is_near(twice, nit_case("net.out").slice(0, 0, 15).repeat({2, 1, 1, 1}), 1e-4));
}

TEST_P(NitNetwork, InBf16ItStaysWithinRoundingOfFp32) {
  const auto model = load_reference_model("model", GetParam());
  Pass pass = GetParam().pass();
  pass.dtype = at::kBFloat16;
  const Tensor velocity = network_of(*model).forward(input("net.x"), input("net.t"), input("net.y"),
                                                     grids_of(nit_case("net.hw")), pass);
  const auto error =
      ((velocity.cpu() - nit_case("net.out")).norm() / nit_case("net.out").norm()).item<double>();
  EXPECT_LT(error, 0.03);
  EXPECT_GT(error, 1e-4);  // or it was not bf16
}

TEST(NitPositions, GridPositionsAreTrueColumnsAndRows) {
  const auto first_angles = [](const char* positions) {
    const nit::Layout layout({{2, 3}}, {.hidden_size = 4, .num_heads = 1, .positions = positions}, at::kCPU);
    return layout.rotary.turns().angle().t();
  };
  EXPECT_TRUE(
      is_near(first_angles("grid"), at::tensor({0, 1, 2, 0, 1, 2, 0, 0, 0, 1, 1, 1}).view({2, 6}), 1e-6));
  EXPECT_TRUE(is_near(first_angles("published"),
                      at::tensor({0, 1, 0, 1, 0, 1, 0, 0, 1, 1, 2, 2}).view({2, 6}), 1e-6));
}

TEST(NitSizes, EveryPublishedSizeHasExactlyItsTensorsAndIsAPreset) {
  for (const std::string size : {"S", "B", "L", "XL", "XXL"}) {
    const fs::path folder = nit_reference("real/nit_" + lower_ascii(size));
    nit::Architecture published = nit::Architecture::from_json(read_json_file(folder / "config.json"), size);
    nit::Network network(published);
    EXPECT_TRUE(has_listed_tensors(network, folder / "tensors.json")) << size;
    published.z_dim = 0;  // the teacher's
    EXPECT_EQ(nit::preset_architecture(size).to_json(), published.to_json());
  }
}

TEST(NitInitialisation, AFreshNetworkPredictsZero) {
  nit::Network network({.depth = 2, .hidden_size = 48, .num_heads = 2, .in_channels = 8});
  initialize_weights(network, 0, {});
  Pass pass;
  const Tensor velocity = network.forward(nit_case("net.x"), nit_case("net.t"), nit_case("net.y"),
                                          grids_of(nit_case("net.hw")), pass);
  EXPECT_TRUE(is_near(velocity, at::zeros_like(nit_case("net.x")), 0));
  EXPECT_NEAR(weights_of(network)["y_embedder.embedding_table.weight"].std().item<double>(), 0.02, 1e-3);
}

}  // namespace
}  // namespace calotype::test
