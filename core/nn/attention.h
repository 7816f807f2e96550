#pragma once

#include "core/nn/packing.h"

namespace calotype {

/// Softmax attention with scale d^(-1/2), by whichever kernel suits the shape and device.
/// query [B, H, L, d], key and value [B, H, S, d] -> [B, H, L, d]. `bias` [B, 1, 1, S] is added to the
/// scores.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Tensor& bias = {});

/// out_i = (q_i . sum_j k_j v_j^T) / (q_i . sum_j k_j), with q and k through a ReLU. All are [B, H, d, N].
Tensor linear_attention(const Tensor& query, const Tensor& key, const Tensor& value);

/// Attention in which no token sees outside its own sequence. query, key, value [N, H, d] -> [N, H, d]
Tensor packed_attention(const Tensor& query, const Tensor& key, const Tensor& value, const Packing& packing);

}  // namespace calotype
