#include "core/nn/fused.h"

#include <cmath>

#include "core/base/random.h"
#include "core/nn/activations.h"
#include "core/nn/attention.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"
#include "tests/nn/twins.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

/// The twin works in fp64, on numbers that bf16 holds exactly.
void expect_twins(const Formula& fast, const Formula& twin, const std::vector<Shape>& shapes,
                  double spread = 1, bool takes_bf16 = true) {
  at::manual_seed(3);
  Tensors inputs;
  for (const Shape& shape : shapes) inputs.push_back((spread * at::randn(shape)).to(at::kBFloat16));
  const Tensors expected = differentiated(twin, inputs, at::kDouble);
  for (const auto& [dtype, tolerance] : {std::pair(at::kFloat, 3e-6), std::pair(at::kBFloat16, 1.0 / 256)}) {
    if (dtype == at::kBFloat16 && !takes_bf16) continue;
    const auto fast_on = [&, type = dtype](int threads) {
      return with_threads(threads, [&] { return differentiated(fast, inputs, type); });
    };
    const Tensors alone = fast_on(1);
    const Tensors shared = fast_on(3);
    for (size_t i = 0; i < expected.size(); ++i) {
      SCOPED_TRACE(testing::Message() << format_shape(shapes[0]) << " in " << dtype << ", tensor " << i);
      EXPECT_EQ(alone[i].scalar_type(), dtype);
      EXPECT_TRUE(is_near(alone[i], expected[i], tolerance * expected[i].abs().max().item<double>() + 1e-6));
      EXPECT_TRUE(alone[i].equal(shared[i]));
    }
  }
}

/// Of rows, and of what they share.
const std::vector<std::pair<Shape, Shape>> kSharings = {
    {{3, 5, 8}, {3, 1, 8}},   {{2, 333, 136}, {2, 1, 136}},   {{700, 4, 32}, {32}},
    {{9, 1, 24}, {9, 1, 24}}, {{2, 3, 7, 16}, {2, 3, 1, 16}}, {{2, 3, 7, 16}, {1, 1, 1, 16}}};

TEST(Fused, LinearLayersEqualTheirTwinAtEveryEdgeOfATileAndABlock) {
  RandomStream random(1, "sizes");
  for (int trial = 0; trial < 60; ++trial) {
    const auto size = [&] { return static_cast<int64_t>(1 + random.below(random.below(2) == 0 ? 40 : 420)); };
    const Shape x = {trial % 3 + 1, size(), size()};
    const int64_t outputs = trial == 7 ? 1600 : size();
    const int64_t rank = trial % 17 + 1;
    const bool has_bias = trial % 2 == 0;
    const bool has_update = trial % 4 < 2;
    std::vector<Shape> shapes = {x, {outputs, x[2]}};
    if (has_update) shapes.insert(shapes.end(), {{rank, x[2]}, {outputs, rank}});
    if (has_bias) shapes.push_back({outputs});
    const auto bias = [&](const Tensors& in) { return has_bias ? in.back() : Tensor(); };
    expect_twins(
        [&](const Tensors& in) {
          return taken(fused::linear(in[0], in[1], bias(in),
                                     has_update ? fused::LowRank{in[2], in[3], 0.25} : fused::LowRank{}));
        },
        [&](const Tensors& in) {
          return at::linear(in[0], has_update ? in[1] + 0.25 * in[3].mm(in[2]) : in[1], bias(in));
        },
        shapes, 1, /*takes_bf16=*/false);
  }
}

TEST(Fused, LinearLayersReadAnyStridesAndSkipWhatIsFrozen) {
  const std::vector<Formula> views = {[](const Tensors& x) { return x[0][1].t(); },
                                      [](const Tensors& x) { return x[0].select(2, 3); },
                                      [](const Tensors& x) { return x[0][2][5].expand({40, 40}); }};
  for (const Formula& view : views) {
    expect_twins([&](const Tensors& x) { return taken(fused::linear(view(x), view(x), {})).t(); },
                 [&](const Tensors& x) { return at::linear(view(x), view(x)).t(); }, {{40, 40, 40}}, 1,
                 /*takes_bf16=*/false);
  }
  const Tensor x = at::arange(24.0, at::kFloat).view({3, 8});
  const Tensor weight = at::ones({5, 8});
  expect_twins(
      [&](const Tensors& in) {
        return taken(fused::linear(x, weight, weight[0].slice(0, 3), {in[0], in[1], 1}));
      },
      [&](const Tensors& in) { return at::linear(x.to(at::kDouble), weight + in[1].mm(in[0])) + 1; },
      {{2, 8}, {5, 2}}, 1, /*takes_bf16=*/false);
}

TEST(Fused, NormsEqualTheirTwins) {
  for (const auto& [rows, shared] : kSharings) {
    expect_twins([](const Tensors& x) { return taken(fused::norm(x[0], x[1], x[2], {true, 1e-6, 1})); },
                 [](const Tensors& x) { return modulated_layer_norm(x[0], x[2], x[1], 1e-6); },
                 {rows, shared, shared});
    expect_twins([](const Tensors& x) { return taken(fused::norm(x[0], x[1], {}, {.epsilon = 0.1})); },
                 [](const Tensors& x) { return at::rms_norm(x[0], {x[0].size(-1)}, {}, 0.1) * x[1]; },
                 {rows, shared});
  }
}

TEST(Fused, GatedResidualsEqualTheirTwin) {
  for (const auto& [rows, shared] : kSharings) {
    expect_twins([](const Tensors& x) { return taken(fused::residual(x[0], x[1], x[2])); },
                 [](const Tensors& x) { return add_gated(x[0], x[1], x[2]); }, {rows, shared, rows});
  }
}

TEST(Fused, ActivationsEqualTheirTwinsFarIntoTheTails) {
  using enum fused::Curve;
  const std::map<fused::Curve, Formula> twins = {
      {Silu, [](const Tensors& x) { return swish(x[0]); }},
      {TanhGelu, [](const Tensors& x) { return tanh_gelu(x[0]); }},
      {SiluOfFirstHalf, [](const Tensors& x) { return gated_halves(x[0], GateHalf::First); }},
      {SiluOfSecondHalf, [](const Tensors& x) { return gated_halves(x[0], GateHalf::Second); }}};
  for (const auto& entry : twins) {
    for (const double spread : {1.0, 100.0, 1e14})
      expect_twins([&](const Tensors& x) { return taken(fused::activation(x[0], entry.first)); },
                   entry.second, {{3, 200, 48}}, spread);
  }
}

TEST(Fused, SlicesAndTransposesAreReadAsTheyLie) {
  const std::vector<Formula> views = {[](const Tensors& x) { return x[0].select(2, 1); },
                                      [](const Tensors& x) { return x[0].slice(1, 2).slice(3, 1); },
                                      [](const Tensors& x) { return x[0].transpose(0, 3); },
                                      [](const Tensors& x) { return x[0].mT(); }};
  for (const Formula& view : views) {
    expect_twins([&](const Tensors& x) { return taken(fused::activation(view(x), fused::Curve::Silu)).mT(); },
                 [&](const Tensors& x) { return at::silu(view(x)).mT(); }, {{2, 5, 3, 8, 16}});
  }
}

TEST(Fused, RotationEqualsItsTwin) {
  const RotaryTable table(at::arange(140).view({70, 2}), {8, 16}, 100, at::kCPU);
  expect_twins([&](const Tensors& x) { return taken(fused::rotate(x[0], table.real_turns())); },
               [&](const Tensors& x) { return table.rotate(x[0]); }, {{4, 70, 3, 24}});
}

TEST(Fused, DepthwiseConvolutionEqualsItsTwin) {
  for (const Shape& shape : std::vector<Shape>{{2, 1, 1, 8}, {3, 1, 6, 16}, {5, 9, 7, 72}}) {
    expect_twins([](const Tensors& x) { return taken(fused::depthwise(x[0], x[1], x[2])); },
                 [](const Tensors& x) {
                   return at::conv2d(x[0].permute({0, 3, 1, 2}), x[1], x[2], 1, 1, 1, x[0].size(3))
                       .permute({0, 2, 3, 1});
                 },
                 {shape, {shape[3], 1, 3, 3}, {shape[3]}});
  }
}

TEST(Fused, SoftmaxAttentionEqualsItsTwin) {
  for (const auto& [queries, keys, width] : std::vector<std::array<int64_t, 3>>{{1, 1, 8},
                                                                                {16, 16, 32},
                                                                                {49, 10, 24},
                                                                                {5, 127, 72},
                                                                                {389, 401, 128},
                                                                                {131, 401, 48},
                                                                                {56, 153, 48},
                                                                                {120, 992, 264}}) {
    const Tensor padding =
        -10000.0 * (at::arange(keys) > at::arange(2).unsqueeze(1) * 8).view({2, 1, 1, keys});
    for (const Tensor& bias : {Tensor(), padding}) {
      expect_twins(
          [&](const Tensors& x) {
            return taken(fused::softmax_attention(x[0].transpose(1, 2), x[1], x[2], bias));
          },
          [&](const Tensors& x) {
            return attention(x[0].transpose(1, 2), x[1], x[2], bias.defined() ? bias.to(at::kDouble) : bias);
          },
          {{2, queries, 2, width}, {2, 2, keys, width}, {2, 2, keys, width}});
    }
  }
}

TEST(Fused, WhatAMaskedKeyHoldsChangesNothing) {
  at::manual_seed(4);
  const Tensors inputs = at::randn({3, 1, 1, 64, 64}).unbind();
  const Tensor is_masked = at::arange(64) == 20;
  const Tensor bias = at::zeros({1, 1, 1, 64}).masked_fill(is_masked, -INFINITY);
  const auto with_masked = [&](double value) {
    const auto filled = [&](const Tensor& x) { return x.masked_fill(is_masked.unsqueeze(1), value); };
    return differentiated(
        [&](const Tensors& x) {
          return taken(fused::softmax_attention(x[0], filled(x[1]), filled(x[2]), bias));
        },
        inputs, at::kFloat);
  };
  EXPECT_TRUE(at::stack(with_masked(0)).equal(at::stack(with_masked(1e8))));
}

TEST(Fused, LinearAttentionEqualsItsTwin) {
  for (const Shape& shape : std::vector<Shape>{{2, 3, 49, 32}, {1, 2, 300, 24}}) {
    expect_twins([](const Tensors& x) { return taken(fused::linear_attention(x[0], x[1], x[2], 1e-15)); },
                 [](const Tensors& x) { return linear_attention(x[0].mT(), x[1].mT(), x[2].mT()).mT(); },
                 {shape, shape, shape});
  }
}

TEST(Fused, WhatIsNotFiniteStaysSoThatTheStepIsSkipped) {
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    for (const float bad : {NAN, INFINITY}) {
      const Tensor x = at::ones({1, 1, 4, 16}, dtype);
      x[0][0][2][3] = bad;
      const Tensor ones = at::ones_like(x);
      for (const Tensor& y : {swish(x), tanh_gelu(x), modulated_layer_norm(x, ones, ones, 1e-6),
                              attention(ones, x, ones), linear_attention(ones.mT(), x.mT(), ones.mT())})
        EXPECT_FALSE(y.isfinite().all().item<bool>());
    }
  }
}

TEST(Fused, OtherShapesAreLeftToTheTwins) {
  const Tensor x = at::ones({2, 3, 8});
  EXPECT_FALSE(fused::linear(x, at::ones({4, 7}), {}));
  EXPECT_FALSE(fused::linear(x, at::ones({4, 8}), at::ones({3})));
  EXPECT_FALSE(fused::linear(x.to(at::kBFloat16), at::ones({4, 8}, at::kBFloat16), {}));
  EXPECT_FALSE(fused::activation(at::ones({2, 12}), fused::Curve::Silu));
  EXPECT_FALSE(fused::activation(x, fused::Curve::SiluOfFirstHalf));
  EXPECT_FALSE(fused::activation(x.to(at::kHalf), fused::Curve::Silu));
  EXPECT_FALSE(fused::residual(x, at::ones({1, 3, 8}), x));  // its rows repeat, rather than last for a run
  EXPECT_FALSE(fused::residual(x, at::ones({2, 3, 1}), x));
  EXPECT_FALSE(fused::residual(x.narrow(0, 0, 1), at::ones({2, 1, 8}), x.narrow(0, 0, 1)));
}

}  // namespace
}  // namespace calotype::test
