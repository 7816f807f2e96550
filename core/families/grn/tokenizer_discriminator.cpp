#include "core/families/grn/tokenizer_discriminator.h"

#include "core/base/text.h"

namespace calotype::grn {

PatchDiscriminator::PatchDiscriminator(int64_t width) {
  const Shape widths = {3, width, 2 * width, 4 * width, 8 * width, 1};
  for (size_t at = 0; at + 1 < widths.size(); ++at) {
    const std::string name = cat("layers.", at);
    const int64_t outputs = widths[at + 1];
    const bool has_norm = at > 0 && at + 2 < widths.size();
    layers_.push_back(
        {.kernel = &add_parameter(name + ".weight", {outputs, widths[at], 4, 4}, Init::normal(0.02)),
         .gain = has_norm ? &add_parameter(name + ".gain", {outputs}, Init::constant(1)) : nullptr,
         .bias = &add_parameter(name + ".bias", {outputs}),
         .stride = at < 3 ? 2 : 1});
  }
}

Tensor PatchDiscriminator::forward(const Tensor& pictures, Weights weights) const {
  const auto value = [&](const Parameter* parameter, const Tensor& like) {
    return weights == Weights::Held ? parameter->like(like).detach() : parameter->like(like);
  };
  const auto lacking = [&](int64_t axis) { return std::max<int64_t>(0, 32 - pictures.size(axis)); };
  Tensor x = at::constant_pad_nd(pictures, {0, lacking(3), 0, lacking(2)});
  for (const Layer& layer : layers_) {
    x = at::conv2d(x, value(layer.kernel, x), layer.gain != nullptr ? Tensor() : value(layer.bias, x),
                   layer.stride, /*padding=*/1);
    if (layer.gain != nullptr) {
      const Tensor wide = x.to(at::kFloat);
      x = at::batch_norm(wide, value(layer.gain, wide), value(layer.bias, wide), {}, {}, /*training=*/true, 0,
                         1e-5,
                         /*cudnn_enabled=*/true)
              .to(x.scalar_type());
    }
    if (&layer != &layers_.back()) x = at::leaky_relu(x, 0.2);
  }
  return x.to(at::kFloat);
}

}  // namespace calotype::grn
