#include "core/nn/attention.h"

#include <cmath>

#include "core/nn/fused.h"

namespace calotype {
namespace {

/// Up to this length the scores fit a CPU's cache, and plain products beat LibTorch's fused backward pass.
constexpr int64_t kLongestPlainAttention = 128;
/// Beyond this many values, a head's keys are too much for every thread to keep copies of.
constexpr int64_t kLargestOwnHead = 1 << 19;
constexpr double kLinearAttentionEpsilon = 1e-15;

bool suits_flash_attention(const Tensor& query) {
  // The kernel needs Ampere or later, which is also where bf16 is chosen.
  return query.is_cuda() && query.scalar_type() == at::kBFloat16 && query.size(-1) % 8 == 0 &&
         query.size(-1) <= 256;
}

}  // namespace

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& bias) {
  // The fused kernels have no forward-mode derivative.
  const bool has_tangent = query._fw_grad(/*level=*/0).defined();
  const bool is_short = key.size(-2) <= kLongestPlainAttention;
  if (is_short || (fused::has_faster_products() && query.scalar_type() == at::kFloat &&
                   key.size(-2) * key.size(-1) <= kLargestOwnHead)) {
    if (const auto y = fused::softmax_attention(query, key, value, bias)) return *y;
  }
  if (!has_tangent && (!query.is_cpu() || !is_short)) {
    return at::scaled_dot_product_attention(query, key, value, fused::if_defined(bias));
  }
  const double scale = 1 / std::sqrt(static_cast<double>(query.size(-1)));
  const Tensor offsets = bias.defined() ? bias.expand({-1, query.size(1), -1, -1}).flatten(0, 1)
                                        : at::zeros({}, query.options());
  const Tensor scores =
      at::baddbmm(offsets, query.flatten(0, 1), key.flatten(0, 1).mT(), bias.defined() ? 1 : 0, scale);
  return at::bmm(at::softmax(scores, -1), value.flatten(0, 1)).unflatten(0, {query.size(0), query.size(1)});
}

Tensor linear_attention(const Tensor& query, const Tensor& key, const Tensor& value) {
  if (const auto y = fused::linear_attention(query.mT(), key.mT(), value.mT(), kLinearAttentionEpsilon))
    return y->mT();
  const Tensor q = at::relu(query);
  const Tensor k = at::relu(key);
  return value.matmul(k.mT()).matmul(q) / (k.sum(-1).unsqueeze(-2).matmul(q) + kLinearAttentionEpsilon);
}

Tensor packed_attention(const Tensor& query, const Tensor& key, const Tensor& value, const Packing& packing) {
  const auto attend = [](const Tensor& q, const Tensor& k, const Tensor& v, int64_t count) {
    const auto batched = [&](const Tensor& x) {
      return x.unflatten(0, {count, -1}).transpose(1, 2);
    };  // [B, H, L, d]
    return attention(batched(q), batched(k), batched(v)).transpose(1, 2).flatten(0, 1);
  };
  if (packing.is_uniform()) return attend(query, key, value, packing.runs()[0].count);
  if (suits_flash_attention(query)) {
    return std::get<0>(at::_flash_attention_forward(query, key, value, packing.offsets(), packing.offsets(),
                                                    packing.longest(), packing.longest(), /*dropout_p=*/0,
                                                    /*is_causal=*/false, /*return_debug_mask=*/false));
  }
  // Split, not sliced: the gradient of a slice is as large as the whole pack.
  std::vector<int64_t> sizes;
  for (const Packing::Run& run : packing.runs()) sizes.push_back(run.count * run.length);
  const Tensors queries = query.split_with_sizes(sizes);
  const Tensors keys = key.split_with_sizes(sizes);
  const Tensors values = value.split_with_sizes(sizes);
  Tensors mixed(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i)
    mixed[i] = attend(queries[i], keys[i], values[i], packing.runs()[i].count);
  return at::cat(mixed);
}

}  // namespace calotype
