#include "core/nn/chain.h"

#include "core/nn/activations.h"
#include "core/nn/attention.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"
#include "tests/nn/twins.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

/// Every kind of layer, with values that are read twice and in parts.
struct ChainedBlock {
  ChainedBlock(int64_t sequences, int64_t tokens, int64_t head_count, int64_t head_width,
               bool turns_alike = false)
      : length(tokens),
        heads(head_count),
        rotary(at::arange(turns_alike ? length : sequences * length).view({-1, 1}), {head_width}, 100,
               at::kCPU) {
    at::manual_seed(5);
    const int64_t width = heads * head_width;
    const double spread = 1 / std::sqrt(width);
    inputs = {at::randn({sequences * length, width}),
              at::randn({sequences, 4 * width}) / 2,
              spread * at::randn({3 * width, width}),
              at::randn({3 * width}),
              at::randn({head_width}),
              at::randn({head_width}),
              spread * at::randn({width, width})};
  }

  Tensor chained(const Tensors& in, bool may_pair) const {
    fused::Chain chain(in[0], in[1], may_pair);
    const auto qkv = chain.linear(chain.modulated_norm(chain.tokens(), {true, 1e-6, 1}), in[2], in[3]);
    const auto query =
        chain.rotate(chain.head_norm(qkv.part(0, 3), in[4], in[5], {true, 1e-5}), rotary.real_turns());
    const auto x =
        chain.residual(chain.tokens(), chain.attention(query, qkv.part(1, 3), qkv.part(2, 3), heads));
    chain.residual(x, chain.linear(chain.tanh_gelu(x), in[6], {}));
    return taken(chain.result());
  }

  Tensor plain(const Tensors& in) const {
    const Tensors modulation = in[1].unsqueeze(1).chunk(4, -1);
    const Tensor tokens = in[0].unflatten(0, {-1, length});
    const Tensors qkv =
        at::linear(modulated_layer_norm(tokens, modulation[0], modulation[1], 1e-6), in[2], in[3])
            .flatten(0, 1)
            .unflatten(-1, {3, heads, -1})
            .unbind(1);
    const Tensor pairs =
        at::view_as_complex(at::layer_norm(qkv[0], in[4].sizes(), in[4], in[5], 1e-5).unflatten(-1, {-1, 2}));
    const Tensor turns = rotary.turns().repeat({pairs.size(0) / rotary.turns().size(0), 1});
    const Tensor query = at::view_as_real(pairs * turns.unsqueeze(1)).flatten(-2);
    const Packing packing(Shape(tokens.size(0), length), at::kCPU);
    const Tensor x =
        tokens + modulation[2] * packed_attention(query, qkv[1], qkv[2], packing).reshape(tokens.sizes());
    return (x + modulation[3] * at::linear(tanh_gelu(x), in[6])).flatten(0, 1);
  }

  int64_t length;
  int64_t heads;
  RotaryTable rotary;
  Tensors inputs;
};

TEST(Chain, EqualsItsLayersAndRepeatsToTheBit) {
  for (const ChainedBlock& block :
       {ChainedBlock(1, 1, 1, 8), ChainedBlock(53, 16, 4, 32), ChainedBlock(9, 49, 3, 24),
        ChainedBlock(70, 3, 2, 56), ChainedBlock(3, 100, 2, 32), ChainedBlock(21, 16, 2, 16, true),
        ChainedBlock(5, 48, 2, 48, true), ChainedBlock(11, 9, 2, 24, true)}) {
    const Tensors expected =
        differentiated([&](const Tensors& in) { return block.plain(in); }, block.inputs, at::kDouble);
    for (const auto& [threads, may_pair] : {std::pair(1, false), std::pair(1, true), std::pair(3, true)}) {
      const Formula formula = [&, pairs = may_pair](const Tensors& in) { return block.chained(in, pairs); };
      const auto work = [&] { return differentiated(formula, block.inputs, at::kFloat); };
      const Tensors found = with_threads(threads, work);
      const Tensors again = with_threads(threads, work);
      for (size_t i = 0; i < expected.size(); ++i) {
        SCOPED_TRACE(testing::Message()
                     << "length " << block.length << ", " << threads << " threads, tensor " << i);
        EXPECT_TRUE(is_near(found[i], expected[i], 3e-6 * expected[i].abs().max().item<double>() + 1e-6));
        EXPECT_TRUE(found[i].equal(again[i]));
      }
      EXPECT_TRUE(formula(block.inputs).equal(found[0]));  // where nothing is kept
    }
  }
}

TEST(Chain, AnyOneTensorMayBeTrainedAlone) {
  const ChainedBlock block(20, 16, 2, 32);
  const Tensors all =
      differentiated([&](const Tensors& in) { return block.chained(in, true); }, block.inputs, at::kFloat);
  for (size_t trained = 0; trained < block.inputs.size(); ++trained) {
    const Formula formula = [&](const Tensors& one) {
      Tensors in = block.inputs;
      in[trained] = one[0];
      return block.chained(in, true);
    };
    EXPECT_TRUE(differentiated(formula, {block.inputs[trained]}, at::kFloat)[1].equal(all[trained + 1]))
        << trained;
  }
}

TEST(Chain, OtherTensorsAreLeftToTheLayers) {
  const auto is_taken = [](const Tensor& weight) {
    fused::Chain chain(at::ones({4, 8}), at::ones({2, 8}));
    chain.linear(chain.residual(chain.tokens(), chain.tokens()), weight, {});
    return chain.result().has_value();
  };
  EXPECT_TRUE(is_taken(at::ones({16, 8})));
  EXPECT_FALSE(is_taken(at::ones({12, 8})));
  EXPECT_FALSE(is_taken(at::ones({16, 8}, at::kBFloat16)));
}

TEST(Chain, MustTakeExactlyItsVectors) {
  for (const int64_t gates : {1, 3}) {
    fused::Chain chain(at::ones({4, 8}), at::ones({2, 8 * gates}));
    chain.residual(chain.residual(chain.tokens(), chain.tokens()), chain.tokens());
    EXPECT_THROW(chain.result(), c10::Error);
  }
}

}  // namespace
}  // namespace calotype::test
