#include "tests/grn/fixture.h"

namespace calotype::test {
namespace {

TEST_P(Grn, TheClassNetworkMatchesTheAuthors) {
  for (const std::string kind : {"ind", "bit"}) {
    const auto model = load_grn<grn::ClassModel>(open_grn(cat("GRN_", kind, "_B_ep599.pth")), {device()});
    const grn::ClassNetwork& network = model->network();
    const std::string name = cat("class_", kind, ".");
    Pass pass = model->compute().pass();
    for (const int64_t block : {0, 1}) pass.blocks.tap(network.block(block));
    const Tensor logits =
        network.forward(by_token(grn_case(name + "digits")).to(device()), grn_case(name + "p").to(device()),
                        grn_case(name + "labels").to(device()), pass);
    for (const int64_t block : {0, 1})
      expect_case(pass.blocks.tapped(network.block(block))[0], cat(name, "block", block), 1e-4);
    expect_case(logits.unflatten(0, {2, 4, 4}).permute({0, 3, 4, 1, 2}), name + "logits", 1e-4);
  }
}

/// The authors put a given first frame after the others, which attention cannot tell from our order.
Tensor with_first_frame_in_front(const Tensor& rows, int64_t clip_start) {
  const Tensors parts = rows.tensor_split({clip_start, clip_start + 12, clip_start + 18});
  return at::cat({parts[0], parts[2], parts[1], parts[3]});
}

TEST_P(Grn, TheTextNetworkMatchesTheAuthorsOnAPack) {
  const auto model = load_grn<grn::TextModel>(open_grn(kGrnTextFile), {device()});
  const grn::TextNetwork& network = model->network();
  const std::vector<grn::Segment> segments = {{{1, 3, 5}, 20}, {{3, 3, 2}, 35}, {{2, 4, 3}, 1}};
  const Tensor one_hot = with_first_frame_in_front(grn_case("text_train.it1.onehot"), 15);
  const Tensor digits = one_hot.view({-1, 12, 2}).select(2, 1).to(device(), at::kLong);
  const Tensor text = grn_case("text_train.text_features").to(device());
  const Tensor shares = grn_case("text_train.it1.p").to(device());
  const auto stored = [](const std::string& name) {
    return with_first_frame_in_front(grn_case("text_train.it1." + name), 36);
  };

  Pass pass = model->compute().pass();
  const grn::Sequence sequence(segments, network.architecture(), pass);
  expect_case(at::view_as_real(sequence.rotary().turns()),
              with_first_frame_in_front(grn_case("text_train.it1.rope").permute({1, 2, 0}), 36), 1e-4,
              "rope");
  expect_case(network.embed(digits, text, shares, sequence), stored("embedded"), 1e-4, "embedded");
  pass.blocks.tap(network.block(1));
  const Tensor logits = network.forward(digits, text, shares, segments, pass);
  expect_case(pass.blocks.tapped(network.block(1))[0], stored("chunk0"), 1e-4, "chunk0");
  expect_case(logits.mT().flatten(1), sequence.visual_of(stored("head").to(device())), 1e-4, "head");
}

TEST(GrnNetworks, RealSizesHaveExactlyTheListedTensors) {
  const auto expect_listed = [](Module&& network, const Json& sizes, const std::string& name) {
    EXPECT_TRUE(has_listed_tensors(network, grn_reference("real/" + name + "/tensors.json"))) << name;
    const Json config = read_json_file(grn_reference("real/" + name + "/config.json"));
    for (const auto& [key, value] : sizes.items()) EXPECT_EQ(value, config.at(key)) << name << " " << key;
  };
  for (const std::string name : {"ind_B", "ind_L", "ind_H", "ind_G", "bit_B"}) {
    const grn::ClassArchitecture sizes =
        grn::NetworkOptions{.digits = name.substr(0, 3)}.applied_to(grn::class_preset(name.substr(4)));
    expect_listed(grn::ClassNetwork(sizes, 16), sizes.to_json(), "GRN_" + name);
  }
  for (const std::string name : {"0", "2", "8"}) {
    const grn::TextArchitecture sizes = grn::text_preset(name + "B");
    expect_listed(grn::TextNetwork(sizes), sizes.to_json(), cat("GRN", name, "b"));
  }
}

TEST(GrnNetworks, ANewClassNetworkHasTheAuthorsPositionsAndKnowsNothing) {
  const ModelSource source = open_grn("GRN_ind_B_ep599.pth");
  grn::ClassNetwork network(grn::ClassArchitecture::from_json(source.description.network, ""), 4);
  initialize_weights(network, 0, {});
  // Row 1 and column 2. The fixture's own table has noise added, so that it must be loaded.
  const Tensor rates = at::pow(10000, -at::arange(8) / 8.0);
  EXPECT_TRUE(is_near(weights_of(network).at("net.pos_embed")[0][6],
                      at::cat({(2 * rates).sin(), (2 * rates).cos(), rates.sin(), rates.cos()}), 1e-6));
  Pass pass;
  const Tensor logits = network.forward(by_token(grn_case("class_ind.digits")), grn_case("class_ind.p"),
                                        grn_case("class_ind.labels"), pass);
  EXPECT_TRUE(is_near(logits, at::zeros({32, 16, 3}), 0));
}

TEST(GrnNetworks, ATaskTagIsAddedUnlessThePromptHasOne) {
  ModelSource source = open_grn(kGrnTextFile);
  const auto model = load_grn<grn::TextModel>(source, {});
  EXPECT_EQ(model->tagged("a fox", grn::Task::TextToImage), "<T2I>a fox");
  EXPECT_EQ(model->tagged("a fox", grn::Task::ImageToVideo), "<I2V>a fox");
  EXPECT_EQ(model->tagged("<T2I>a fox", grn::Task::TextToVideo), "<T2I>a fox");
  EXPECT_EQ(model->tagged("", grn::Task::TextToVideo), "");
}

TEST(GrnDigits, AreCachedAsTheAuthorsPackThem) {
  const Tensor& bits = grn_case("text_train.s2.bits");
  EXPECT_TRUE(is_near(pack_bits(bits), grn_case("cache.packed"), 0));
  EXPECT_TRUE(is_near(unpack_bits(grn_case("cache.packed"), bits.sizes().vec()), bits, 0));
  const Tensor odd = bits.flatten().narrow(0, 0, 15).view({3, 5});
  EXPECT_TRUE(is_near(unpack_bits(pack_bits(odd), {3, 5}), odd, 0));
}

TEST(GrnDigits, AnUnboundedLatentIsSqueezedFirst) {
  const Tensor latents = at::linspace(-4, 4, 33).view({-1, 1});
  const grn::Codec codec({8}, {{"type", "dc-ae"}});
  EXPECT_TRUE(is_near(codec.latents_of(codec.digits_of(latents).unsqueeze(0))[0].t(), latents, 0.12));
}

}  // namespace
}  // namespace calotype::test
