#include "core/nn/attention.h"

#include <cmath>

#include "core/nn/layers.h"
#include "tests/support/tensors.h"

namespace calotype::test {
namespace {

/// The definition: one dense score matrix, masked outside each sequence.
Tensor masked_attention(const Tensor& qkv, const Packing& packing) {
  const Tensor owners = packing.per_token(at::arange(std::ssize(packing.lengths()), at::kFloat));
  const Tensor scores = at::einsum("nhd,mhd->hnm", {qkv[0], qkv[1]}) / std::sqrt(qkv.size(-1));
  const Tensor weights =
      scores.masked_fill(owners.unsqueeze(0) != owners.unsqueeze(1), -INFINITY).softmax(-1);
  return at::einsum("hnm,mhd->nhd", {weights, qkv[2]});
}

TEST(PackedAttention, EveryKernelEqualsDenseMaskedAttention) {
  at::manual_seed(1);
  for (const Shape& lengths : std::vector<Shape>{{7}, {5, 5, 5}, {1, 4, 4, 9, 4}, {150, 150}, {3, 200}}) {
    const Packing packing(lengths, at::kCPU);
    const Tensor qkv = at::randn({3, packing.offsets()[-1].item<int64_t>(), 2, 8}).requires_grad_();
    const Tensor twin = qkv.detach().clone().requires_grad_();
    const Tensor actual = packed_attention(qkv[0], qkv[1], qkv[2], packing);
    const Tensor expected = masked_attention(twin, packing);
    EXPECT_TRUE(is_near(actual, expected, 1e-5));

    const Tensor direction = at::randn_like(expected);
    actual.backward(direction);
    expected.backward(direction);
    EXPECT_TRUE(is_near(qkv.grad(), twin.grad(), 1e-5));
  }
}

TEST(PackedAttention, TheFusedKernelForUnevenLengthsEqualsDenseMaskedAttention) {
  if (!at::hasCUDA()) GTEST_SKIP() << "needs a GPU";
  const Shape lengths = {3, 200, 64};
  const Tensor twin = at::randn({3, 267, 2, 64}).to(at::kBFloat16).to(at::kFloat).requires_grad_();
  const Tensor qkv = twin.detach().to(at::kCUDA, at::kBFloat16).requires_grad_();
  const Tensor actual = packed_attention(qkv[0], qkv[1], qkv[2], Packing(lengths, qkv.device()));
  const Tensor expected = masked_attention(twin, Packing(lengths, at::kCPU));
  constexpr double kBf16Error = 4.0 / 256;  // a last bit of values up to 4
  EXPECT_TRUE(is_near(actual, expected, kBf16Error));
  const Tensor direction = at::randn_like(actual);
  actual.backward(direction);
  expected.backward(direction.to(at::kCPU, at::kFloat));
  EXPECT_TRUE(is_near(qkv.grad(), twin.grad(), 4 * kBf16Error));
}

TEST(Packing, EachTokenMeetsItsOwnRow) {
  const Tensor rows = at::tensor({10.F, 20.F}).unsqueeze(1);
  for (const auto& [lengths, expected] : std::vector<std::pair<Shape, std::vector<float>>>{
           {{2, 2}, {10, 11, 22, 23}}, {{1, 3}, {10, 21, 22, 23}}}) {
    const Packing packing(lengths, at::kCPU);
    const Tensor sum = packing.grouped(at::arange(4, at::kFloat).unsqueeze(1)) + packing.for_groups(rows);
    EXPECT_TRUE(is_near(sum.flatten(), at::tensor(expected), 0));
  }
  EXPECT_TRUE(is_near(Packing({1, 3}, at::kCPU).mean_per_sequence(at::arange(4, at::kFloat)),
                      at::tensor({0.F, 2.F}), 0));
}

TEST(Patches, PuttingThemBackRestoresThePicture) {
  const Tensor image = at::arange(3 * 4 * 6, at::kFloat).view({3, 4, 6});
  EXPECT_TRUE(is_near(from_patches(to_patches(image, 2), 2, 3)[0], image, 0));
}

}  // namespace
}  // namespace calotype::test
