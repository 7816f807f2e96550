#include "core/nn/activations.h"

#include "core/nn/fused.h"

namespace calotype {

Tensor swish(const Tensor& x) {
  if (const auto y = fused::activation(x, fused::Curve::Silu)) return *y;
  return at::silu(x);
}

Tensor tanh_gelu(const Tensor& x) {
  if (const auto y = fused::activation(x, fused::Curve::TanhGelu)) return *y;
  return at::gelu(x, "tanh");
}

Tensor gated_halves(const Tensor& x, GateHalf gate) {
  const bool is_first = gate == GateHalf::First;
  if (const auto y =
          fused::activation(x, is_first ? fused::Curve::SiluOfFirstHalf : fused::Curve::SiluOfSecondHalf))
    return *y;
  const Tensors halves = x.chunk(2, -1);
  return at::silu(halves[is_first ? 0 : 1]) * halves[is_first ? 1 : 0];
}

Tensor add_gated(const Tensor& x, const Tensor& gate, const Tensor& branch) {
  if (const auto y = fused::residual(x, gate, branch)) return *y;
  return at::addcmul(x, gate, branch);
}

}  // namespace calotype
