#include "core/nn/block_runner.h"

#include "core/nn/layers.h"
#include "core/nn/weights.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

struct BlockRun {
  Tensor weight_gradient;
  Tensor input_gradient;
  int calls = 0;
};

BlockRun run_block(bool recompute, bool input_needs_gradient) {
  Linear block(4, 4);
  initialize_weights(block, 0, {});
  const Tensor weight = weights_of(block)["weight"].requires_grad_();
  const Tensor x = at::arange(8, at::kFloat).view({2, 4}).div(8).requires_grad_(input_needs_gradient);
  BlockRun result;
  BlockRunner runner(recompute);
  const Tensors outputs = runner.run(block, {x}, [&](const Tensors& inputs) {
    ++result.calls;
    return Tensors{block.forward(inputs[0]).tanh(), inputs[0] * 2};  // the second is left unused
  });
  outputs[0].square().sum().backward();
  result.weight_gradient = weight.grad();
  result.input_gradient = x.grad();
  return result;
}

TEST(BlockRunner, RecomputationRunsTheBlockTwiceForTheSameGradients) {
  const BlockRun plain = run_block(false, true);
  const BlockRun recomputed = run_block(true, true);
  EXPECT_EQ(plain.calls, 1);
  EXPECT_EQ(recomputed.calls, 2);
  EXPECT_TRUE(is_near(recomputed.weight_gradient, plain.weight_gradient, 0));
  EXPECT_TRUE(is_near(recomputed.input_gradient, plain.input_gradient, 0));
}

TEST(BlockRunner, ABlockLearnsEvenIfNothingBeforeItDoes) {
  EXPECT_TRUE(is_near(run_block(true, false).weight_gradient, run_block(false, false).weight_gradient, 0));
}

TEST(BlockRunner, RecomputationHoldsNoActivations) {
  for (const bool recompute : {false, true}) {
    const Module block;
    std::optional<c10::weak_intrusive_ptr<c10::StorageImpl>> hidden_storage;
    const Tensors outputs =
        BlockRunner(recompute).run(block, {at::ones({4}).requires_grad_()}, [&](const Tensors& inputs) {
          const Tensor hidden = inputs[0] * 3;
          hidden_storage = hidden.storage().getWeakStorageImpl();
          return Tensors{hidden.sin()};
        });
    EXPECT_EQ(hidden_storage->expired(), recompute);
  }
}

}  // namespace
}  // namespace calotype::test
