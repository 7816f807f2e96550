#include "core/nn/layers.h"

#include "core/nn/fused.h"

namespace calotype {
namespace {

Tensor updated_affine(const Tensor& x, const Tensor& weight, const Tensor& bias,
                      const fused::LowRank& update) {
  if (const auto y = fused::has_faster_products() ? fused::linear(x, weight, bias, update) : std::nullopt)
    return *y;
  Tensor y = at::linear(x, weight, bias);
  if (!update.down.defined()) return y;
  // Scaled where the tensor is narrowest.
  return y + at::linear(at::linear(x, update.down) * update.strength, update.up);
}

}  // namespace

Tensor affine(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  return updated_affine(x, weight, bias, {});
}

Linear::Linear(int64_t inputs, int64_t outputs, LinearOptions options)
    : weight_(add_parameter("weight", {outputs, inputs}, options.init)),
      bias_(options.bias ? &add_parameter("bias", {outputs}) : nullptr) {}

Tensor Linear::forward(const Tensor& x) const {
  return forward(x, {});
}

Tensor Linear::forward(const Tensor& x, const fused::LowRank& update) const {
  return updated_affine(x, weight_.like(x), bias_ != nullptr ? bias_->like(x) : Tensor(), update);
}

fused::Chain::Link Linear::forward(fused::Chain& chain, fused::Chain::Link x) const {
  return chain.linear(x, weight_.value, bias_ != nullptr ? bias_->value : Tensor());
}

PatchProjection::PatchProjection(int64_t channels, int64_t patch_size, int64_t outputs)
    : weight_(add_parameter("weight", {outputs, channels, patch_size, patch_size}, Init::xavier())),
      bias_(add_parameter("bias", {outputs})) {}

Tensor PatchProjection::forward(const Tensor& patches) const {
  return affine(patches.flatten(1), weight_.like(patches).flatten(1), bias_.like(patches));
}

LayerNorm::LayerNorm(int64_t width, double epsilon)
    : epsilon_(epsilon),
      weight_(add_parameter("weight", {width}, Init::constant(1))),
      bias_(add_parameter("bias", {width})) {}

Tensor LayerNorm::forward(const Tensor& x) const {
  const Tensor weight = weight_.like(x);
  const Tensor bias = bias_.like(x);
  if (const auto y = fused::norm(x, weight, bias, {.is_centred = true, .epsilon = epsilon_})) return *y;
  return at::layer_norm(x, weight_.shape, weight, bias, epsilon_);
}

fused::Chain::Link LayerNorm::forward(fused::Chain& chain, fused::Chain::Link x) const {
  return chain.head_norm(x, weight_.value, bias_.value, {.is_centred = true, .epsilon = epsilon_});
}

RmsNorm::RmsNorm(int64_t width, double epsilon)
    : epsilon_(epsilon), weight_(add_parameter("weight", {width}, Init::constant(1))) {}

Tensor RmsNorm::forward(const Tensor& x) const {
  const Tensor weight = weight_.like(x);
  if (const auto y = fused::norm(x, weight, {}, {.epsilon = epsilon_})) return *y;
  return at::rms_norm(x, weight_.shape, {}, epsilon_) * weight;
}

Tensor RmsNorm::modulated(const Tensor& x, const Tensor& shift, const Tensor& scale) const {
  const Tensor factor = (scale + 1) * weight_.like(scale);
  if (const auto y = fused::norm(x, factor, shift, {.epsilon = epsilon_})) return *y;
  return at::addcmul(shift, at::rms_norm(x, weight_.shape, {}, epsilon_), factor);
}

Embedding::Embedding(int64_t rows, int64_t width, Init init)
    : weight_(add_parameter("weight", {rows, width}, init)) {}

Tensor Embedding::forward(const Tensor& indices) const {
  return at::embedding(weight_.value, indices);
}

Tensor modulated_layer_norm(const Tensor& x, const Tensor& shift, const Tensor& scale, double epsilon) {
  if (const auto y = fused::norm(x, scale, shift, {.is_centred = true, .epsilon = epsilon, .offset = 1}))
    return *y;
  return at::addcmul(shift, at::layer_norm(x, {x.size(-1)}, {}, {}, epsilon), scale + 1);
}

Tensor to_patches(const Tensor& image, int64_t patch_size) {
  const Tensor images = image.dim() == 3 ? image.unsqueeze(0) : image;
  const Tensor cut =
      images.unflatten(3, {-1, patch_size}).unflatten(2, {-1, patch_size});  // [n, C, h, p, w, p]
  return cut.permute({0, 2, 4, 1, 3, 5}).flatten(0, 2);
}

Tensor from_patches(const Tensor& patches, int64_t rows, int64_t columns) {
  const Tensor grid = patches.unflatten(0, {-1, rows, columns});  // [n, h, w, C, p, p]
  return grid.permute({0, 3, 1, 4, 2, 5}).flatten(4, 5).flatten(2, 3);
}

}  // namespace calotype
