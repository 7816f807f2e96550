#include "core/nn/hollow.h"
#include "core/nn/packed_weights.h"
#include "tests/flux2/fixture.h"

namespace calotype::test {
namespace {

TEST_P(Flux2, PackedWeightsGiveTheOutputsAndGradientsOfPlainOnes) {
  using Place = WeightStorage::Place;
  const auto run = [&](flux2::Transformer& network, bool recompute) {
    const auto adapter = lora_at(flux2_reference("lora/diffusers"));
    for (const auto& [name, weight] : weights_of(*adapter)) weight.requires_grad_();
    Pass pass = {device(), at::kFloat, BlockRunner(recompute), ActiveAdapters().with(adapter, network)};
    Tensors results = {network.forward(input("dit.x"), flux2_case("dit.img_ids")[0], input("dit.context"),
                                       input("dit.sigma"), pass)};
    results[0].square().mean().backward();
    Tensors gradients;
    for (const auto& [name, weight] : weights_of(*adapter)) gradients.push_back(weight.grad().flatten());
    results.push_back(at::cat(gradients));
    return results;
  };
  const Tensors plain = run(transformer, false);
  // The relative error of a weight is about 0.7% in int8 and 2.5% in fp8. The file is bf16, which so loses
  // nothing.
  const std::vector<std::tuple<WeightStorage, double, double>> cases = {
      {{at::kBFloat16}, 0, 1e-6},
      {{at::kBFloat16, Place::Host}, 0, 1e-6},
      {{at::kBFloat16, Place::File}, 0, 1e-6},
      {{at::kChar}, 1e-4, 0.05},
      {{at::kChar, Place::Host}, 1e-4, 0.05},
      {{at::kFloat8_e4m3fn}, 1e-4, 0.2}};
  for (const auto& [storage, least, most] : cases) {
    const auto network = std::make_shared<flux2::Transformer>(stored.architecture);
    const PackedWeights packed(network, stored.weights, {device()}, storage, "the fixture");
    for (const bool recompute : {false, true}) {
      const Tensors results = run(*network, recompute);
      for (const size_t which : {0, 1}) {
        const auto error = ((results[which] - plain[which]).norm() / plain[which].norm()).item<double>();
        EXPECT_THAT(error, testing::AllOf(testing::Ge(least), testing::Le(most)))
            << storage.dtype << " " << which;
      }
      for (Module* block : network->blocks()) EXPECT_TRUE(is_hollow(block->parameters()[0].parameter->value));
    }
  }
}

}  // namespace
}  // namespace calotype::test
