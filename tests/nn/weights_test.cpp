#include "core/nn/weights.h"

#include <gmock/gmock.h>

#include "core/nn/layers.h"
#include "core/nn/tensor_io.h"
#include "tests/support/tensors.h"
#include "tests/support/workspace.h"

namespace calotype::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

struct TwoLayers : Module {
  TwoLayers(int64_t outputs, const std::string& second) {
    add<Linear>("first", 64, outputs);
    add<Linear>(second, 64, 64, LinearOptions{.bias = false});
  }
};

TEST(Weights, InitialValuesDependOnSeedAndNameAlone) {
  TwoLayers a(64, "second");
  TwoLayers b(8, "second");
  TwoLayers c(64, "second");
  initialize_weights(a, 1, {});
  initialize_weights(b, 1, {});
  initialize_weights(c, 2, {});
  const Tensor weight = weights_of(a)["second.weight"];
  EXPECT_TRUE(weight.equal(weights_of(b)["second.weight"]));
  EXPECT_FALSE(weight.equal(weights_of(c)["second.weight"]));
  EXPECT_FALSE(weight.equal(weights_of(a)["first.weight"]));
  EXPECT_NEAR(weight.var().item<double>(), 2.0 / (64 + 64), 1e-3);  // Xavier
}

TEST(Weights, AMismatchListsAllThreeKinds) {
  const Workspace workspace;
  TwoLayers stored(8, "old");
  initialize_weights(stored, 0, {});
  save_tensors(workspace / "w.safetensors", weights_of(stored));
  const StoredTensors tensors = read_safetensors(workspace / "w.safetensors").tensors;

  TwoLayers wanted(9, "new");
  EXPECT_THAT(
      refusal_of([&] { load_weights(wanted, tensors, {}, "w.safetensors"); }),
      AllOf(HasSubstr("w.safetensors"), HasSubstr("missing (1): new.weight"),
            HasSubstr("unexpected (1): old.weight"), HasSubstr("first.weight: [8, 64] instead of [9, 64]")));

  TwoLayers partly(8, "new");
  EXPECT_THAT(load_fitting_weights(partly, tensors, {}).missing, testing::ElementsAre("new.weight"));
  initialize_weights(partly, 5, {});
  EXPECT_TRUE(weights_of(partly)["first.weight"].equal(weights_of(stored)["first.weight"]));
}

TEST(Pixels, EveryLevelGivesLibTorchsValue) {
  const Tensor levels = at::arange(256, at::kByte).view({16, 16});
  const Tensor expected = levels.to(at::kFloat) / 127.5 - 1;
  EXPECT_TRUE(to_signed_unit(levels).equal(expected));
  EXPECT_TRUE(to_signed_unit(levels.t()).equal(expected.t()));
}

TEST(TensorFiles, EveryKindOfTensorComesBack) {
  const Workspace workspace;
  const TensorMap tensors = {{"scalar", at::scalar_tensor(2.5)},
                             {"empty", at::zeros({0, 3})},
                             {"odd bytes", at::arange(3, at::kByte)},
                             {"transposed", at::arange(6, at::kDouble).view({2, 3}).t()},
                             {"bf16", at::arange(5, at::kBFloat16)}};
  save_tensors(workspace / "t.safetensors", tensors);
  const TensorMap loaded = load_tensors(workspace / "t.safetensors");
  ASSERT_EQ(loaded.size(), tensors.size());
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(loaded.at(name).scalar_type(), tensor.scalar_type()) << name;
    EXPECT_TRUE(loaded.at(name).equal(tensor)) << name;
  }
}

}  // namespace
}  // namespace calotype::test
