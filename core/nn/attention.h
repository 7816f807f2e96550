#pragma once

#include "core/nn/packing.h"

namespace calotype {

/// Softmax attention with scale d^(-1/2), by whichever kernel suits the shape and device.
/// query [B, H, L, d], key and value [B, H, S, d] -> [B, H, L, d]
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value);

/// Attention in which no token sees outside its own sequence. query, key, value [N, H, d] -> [N, H, d]
Tensor packed_attention(const Tensor& query, const Tensor& key, const Tensor& value, const Packing& packing);

}  // namespace calotype
