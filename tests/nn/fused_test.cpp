#include "core/nn/fused.h"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

#include <cmath>

#include "core/nn/activations.h"
#include "core/nn/attention.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

using Formula = std::function<Tensor(const Tensors&)>;

/// The result, and then the gradient of each input.
Tensors differentiated(const Formula& formula, Tensors inputs, at::ScalarType dtype) {
  for (Tensor& input : inputs) input = input.to(dtype).detach().requires_grad_();
  const Tensor y = formula(inputs);
  at::manual_seed(7);
  y.backward(at::randn(y.sizes()).to(at::kBFloat16).to(y.scalar_type()));
  Tensors all = {y.detach()};
  for (const Tensor& input : inputs) all.push_back(input.grad());
  return all;
}

/// The twin works in fp64, on numbers that bf16 holds exactly.
void expect_twins(const Formula& fast, const Formula& twin, const std::vector<Shape>& shapes,
                  double spread = 1) {
  const auto restore =
      c10::make_scope_exit([threads = at::get_num_threads()] { at::set_num_threads(threads); });
  at::manual_seed(3);
  Tensors inputs;
  for (const Shape& shape : shapes) inputs.push_back((spread * at::randn(shape)).to(at::kBFloat16));
  const Tensors expected = differentiated(twin, inputs, at::kDouble);
  for (const auto& [dtype, tolerance] : {std::pair(at::kFloat, 3e-6), std::pair(at::kBFloat16, 1.0 / 256)}) {
    at::set_num_threads(1);
    const Tensors alone = differentiated(fast, inputs, dtype);
    at::set_num_threads(3);
    const Tensors shared = differentiated(fast, inputs, dtype);
    for (size_t i = 0; i < expected.size(); ++i) {
      SCOPED_TRACE(testing::Message() << format_shape(shapes[0]) << " in " << dtype << ", tensor " << i);
      EXPECT_EQ(alone[i].scalar_type(), dtype);
      EXPECT_TRUE(is_near(alone[i], expected[i], tolerance * expected[i].abs().max().item<double>() + 1e-6));
      EXPECT_TRUE(alone[i].equal(shared[i]));
    }
  }
}

Tensor taken(const std::optional<Tensor>& result) {
  if (!result) throw std::logic_error("the fast path refused");
  return *result;
}

/// Of rows, and of what they share.
const std::vector<std::pair<Shape, Shape>> kSharings = {
    {{3, 5, 8}, {3, 1, 8}},   {{2, 333, 136}, {2, 1, 136}},   {{700, 4, 32}, {32}},
    {{9, 1, 24}, {9, 1, 24}}, {{2, 3, 7, 16}, {2, 3, 1, 16}}, {{2, 3, 7, 16}, {1, 1, 1, 16}}};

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
    for (const double spread : {1.0, 100.0})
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
  expect_twins(
      [&](const Tensors& x) {
        return taken(fused::rotate(x[0], at::view_as_real(table.turns()).flatten(1)));
      },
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

TEST(Fused, ShortAttentionEqualsItsTwin) {
  for (const auto& [queries, keys, width] :
       std::vector<std::array<int64_t, 3>>{{1, 1, 8}, {16, 16, 32}, {49, 10, 24}, {5, 127, 72}}) {
    const Tensor padding =
        -10000.0 * (at::arange(keys) > at::arange(3).unsqueeze(1) * 4).view({3, 1, 1, keys});
    for (const Tensor& bias : {Tensor(), padding}) {
      expect_twins(
          [&](const Tensors& x) {
            return taken(fused::short_attention(x[0].transpose(1, 2), x[1], x[2], bias));
          },
          [&](const Tensors& x) {
            return attention(x[0].transpose(1, 2), x[1], x[2], bias.defined() ? bias.to(at::kDouble) : bias);
          },
          {{3, queries, 2, width}, {3, 2, keys, width}, {3, 2, keys, width}});
    }
  }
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
  EXPECT_FALSE(fused::activation(at::ones({2, 12}), fused::Curve::Silu));
  EXPECT_FALSE(fused::activation(x, fused::Curve::SiluOfFirstHalf));
  EXPECT_FALSE(fused::activation(x.to(at::kHalf), fused::Curve::Silu));
  EXPECT_FALSE(fused::residual(x, at::ones({1, 3, 8}), x));  // its rows repeat, rather than last for a run
  EXPECT_FALSE(fused::residual(x, at::ones({2, 3, 1}), x));
  EXPECT_FALSE(fused::residual(x.narrow(0, 0, 1), at::ones({2, 1, 8}), x.narrow(0, 0, 1)));
}

}  // namespace
}  // namespace calotype::test
