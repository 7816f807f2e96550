#include <gmock/gmock.h>

#include "core/base/text.h"
#include "core/encoders/grn_tokenizer.h"
#include "core/encoders/hbq.h"
#include "core/encoders/wan_ae_files.h"
#include "core/formats/weights.h"
#include "core/nn/torch_archive_writer.h"
#include "tests/encoders/expectations.h"
#include "tests/grn_tokenizer/formula_lpips.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::HasSubstr;

const std::string kImageTokenizerFile = "model/HBQ_image_tokenizer_16dim_M4.ckpt";
const std::string kVideoTokenizerFile = "model/HBQ_tokenizer_64dim_M4.ckpt";

fs::path grn_file(const std::string& relative) {
  return source_path("tests/reference/grn") / relative;
}

const Tensor& grn_case(const std::string& name) {
  return reference_tensors("grn").at(name);
}

class HbqTokenizer : public testing::TestWithParam<at::DeviceType> {
 protected:
  static std::shared_ptr<Autoencoder> load(const std::string& file) {
    return load_autoencoder(describe_autoencoder(grn_file(file)), {GetParam()});
  }

  static void expect_near(const std::string& name, const testing::AssertionResult& near) {
    EXPECT_TRUE(near) << name;
    RecordProperty(name, near.message());
  }
};

INSTANTIATE_TEST_SUITE_P(On, HbqTokenizer, testing::ValuesIn(devices_to_test()), device_test_name);

TEST_P(HbqTokenizer, RoundsAsTheAuthorsDoOnThresholdsAndBeyondTheRange) {
  for (const int64_t rounds : {2, 4}) {
    const auto expected = [&](const char* name) { return grn_case(cat("hbq", rounds, ".", name)); };
    const Tensor z = expected("z").to(GetParam());
    for (const auto& [kind, name] : {std::pair(Hbq::Digits::Index, "index"), {Hbq::Digits::Bit, "bits"}}) {
      const Hbq hbq = {rounds, kind};
      const Tensor digits = hbq.digits_of(z);
      EXPECT_TRUE(is_near(digits, expected(name), 0)) << name;
      EXPECT_EQ(digits.size(1), hbq.digit_count(z.size(1)));
      EXPECT_EQ(digits.max().item<int64_t>(), hbq.digit_values() - 1);
      EXPECT_TRUE(is_near(hbq.latents_of(digits), expected("value"), 0)) << name;
    }
  }
  const Tensor barely = at::tensor({-1e-20F, 1e-20F}).view({1, 2}).to(GetParam());
  EXPECT_TRUE(is_near(Hbq().digits_of(barely), at::tensor({7, 8}).view({1, 2}), 0));
}

TEST_P(HbqTokenizer, EncodesAndDecodesPicturesAndClips) {
  for (const auto& [name, file] :
       {std::pair("tok_image", kImageTokenizerFile), {"tok_video", kVideoTokenizerFile}}) {
    const auto tokenizer = load(file);
    const Tensor pixels = to_signed_unit(grn_case(cat(name, ".pixels")));
    const Tensor latents = tokenizer->encode(pixels);
    const Tensor& quantised = grn_case(cat(name, ".quantised"));
    const Tensor& decoded = grn_case(cat(name, ".decoded"));
    expect_near(cat(name, ".latent"), is_near(latents, grn_case(cat(name, ".latent")), 1e-4));
    EXPECT_TRUE(is_near(Hbq().straight_through(latents), quantised, 0));
    expect_near(cat(name, ".decoded"), is_near(tokenizer->decode(quantised), decoded, 1e-4));
    EXPECT_TRUE(is_near(tokenizer->encode(pixels.select(2, 0)), latents.select(2, 0), 1e-4));
    EXPECT_TRUE(is_near(tokenizer->decode(quantised.select(2, 0)), decoded.select(2, 0), 1e-4));
  }
}

TEST_P(HbqTokenizer, PassesTheAuthorsGradientsThroughTheRounding) {
  const auto tokenizer = GrnTokenizer::load(grn_file(kImageTokenizerFile), {GetParam()});
  for (const auto& [name, parameter] : tokenizer->parameters()) parameter->value.requires_grad_();
  const Tensor pixels = to_signed_unit(grn_case("tok_image.pixels")).to(GetParam());
  const Tensor loss =
      at::l1_loss(tokenizer->decode(Hbq().straight_through(tokenizer->encode(pixels))), pixels);
  expect_near("l1", is_near(loss.view(-1), grn_case("tok_train.l1").view(-1), 1e-5));
  loss.backward();
  StoredTensors gradients;
  for (const auto& [name, weight] : weights_of(*tokenizer))
    gradients[name] = store_tensor(weight.grad().defined() ? weight.grad() : at::zeros_like(weight));
  int compared = 0;
  for (const auto& [name, gradient] : wan_ae::with_native_names(gradients, tokenizer->network())) {
    if (!reference_tensors("grn").contains("tok_train.grad." + name)) continue;
    EXPECT_TRUE(is_relatively_near(load_tensor(gradient), grn_case("tok_train.grad." + name))) << name;
    ++compared;
  }
  const auto is_gradient = [](const auto& entry) { return entry.first.starts_with("tok_train.grad."); };
  EXPECT_EQ(compared, std::ranges::count_if(reference_tensors("grn"), is_gradient));
}

TEST_P(HbqTokenizer, MeasuresThePerceptualDistanceAsThePackageDoes) {
  const Workspace workspace;
  const StoredTensors weights = Lpips::open({write_formula_lpips(workspace / "lpips.safetensors")});
  Lpips network;
  load_weights(network, weights, {GetParam()}, "LPIPS");
  const TensorMap& cases = reference_tensors("lpips");
  const Tensor first = cases.at("first").to(GetParam()).clone().requires_grad_();
  const Tensor distance = network.distance(first, cases.at("second").to(GetParam()));
  distance.sum().backward();
  expect_near("distance", is_relatively_near(distance, cases.at("distance")));
  expect_near("gradient", is_relatively_near(first.grad(), cases.at("gradient")));

  // As published: torchvision's classifier, and the package's five layers.
  StoredTensors classifier = weights;
  StoredTensors layers;
  for (int stage = 0; stage < 5; ++stage)
    layers.insert(classifier.extract(cat("lin", stage, ".model.1.weight")));
  classifier["classifier.0.bias"] = store_tensor(at::zeros({4}));
  write_torch_archive(workspace / "vgg16.pth", classifier);
  write_torch_archive(workspace / "vgg.pth", layers);
  EXPECT_EQ(hash_stored(Lpips::open({workspace / "vgg16.pth", workspace / "vgg.pth"})), hash_stored(weights));
  EXPECT_THAT(refusal_of([&] { Lpips::open({workspace / "vgg16.pth"}); }), HasSubstr("missing (5): lin0"));
}

TEST(HbqTokenizerFiles, RealSizesHaveExactlyTheListedTensors) {
  for (const int64_t channels : {16, 64}) {
    const fs::path folder = grn_file(cat("real/tokenizer_", channels));
    const Json listed = read_json_file(folder / "tensors.json");
    StoredTensors native;
    for (const auto& [name, shape] : listed.items()) native[name].shape = shape.get<Shape>();
    const wan_ae::NetworkConfig network = wan_ae::network_of_native(native, folder);
    GrnTokenizer tokenizer(GrnTokenizer::network_of(GrnTokenizer::description(network)));
    EXPECT_EQ(compare_weights(tokenizer, wan_ae::with_diffusers_names(native, network)).text(), "");
    EXPECT_EQ(tokenizer.parameter_count(), read_json_file(folder / "config.json").at("parameters"));
    EXPECT_EQ(tokenizer.latent_channels(), channels);
    EXPECT_EQ(tokenizer.compression(), 16);
  }
}

TEST(HbqTokenizerFiles, AreToldFromWansAndFromOtherWeights) {
  const Workspace workspace;
  EXPECT_EQ(describe_autoencoder(grn_file(kVideoTokenizerFile)),
            Json({{"type", "grn"}, {"path", grn_file(kVideoTokenizerFile)}}));
  write_torch_archive(workspace / "flat.pth", read_weights(grn_file(kVideoTokenizerFile)));
  EXPECT_EQ(describe_autoencoder(workspace / "flat.pth").at("type"), "wan");
  EXPECT_THAT(refusal_of([] { open_grn_tokenizer(grn_file("model/GRN_bit_B_ep599.pth")); }),
              HasSubstr("GRN_bit_B_ep599.pth is not a GRN tokenizer"));
}

}  // namespace
}  // namespace calotype::test
