#include "core/nn/convolution.h"

#include "core/nn/activations.h"
#include "core/nn/fused.h"
#include "core/nn/layers.h"

namespace calotype {

Conv2d::Conv2d(int64_t inputs, int64_t outputs, int64_t kernel, ConvOptions options)
    : options_(options),
      weight_(add_parameter("weight", {outputs, inputs / options.groups, kernel, kernel}, Init::xavier())),
      bias_(options.bias ? &add_parameter("bias", {outputs}) : nullptr) {}

Tensor Conv2d::forward(const Tensor& x) const {
  const int64_t padding = options_.padded ? weight_.shape.back() / 2 : 0;
  return at::conv2d(x, weight_.like(x), bias_ != nullptr ? bias_->like(x) : Tensor(), options_.stride,
                    padding,
                    /*dilation=*/1, options_.groups);
}

Tensor Conv2d::forward_channels_last(const Tensor& x) const {
  const Tensor bias = bias_ != nullptr ? bias_->like(x) : Tensor();
  if (options_.stride == 1 && options_.groups == 1 && weight_.shape.back() == 1)
    return affine(x, weight_.like(x).flatten(1), bias);
  if (options_.stride == 1 && options_.padded && bias.defined()) {
    if (const auto y = fused::depthwise(x, weight_.like(x), bias)) return *y;
  }
  return forward(x.permute({0, 3, 1, 2})).permute({0, 2, 3, 1});
}

ChannelNorm::ChannelNorm(Kind kind, int64_t channels, double epsilon)
    : epsilon_(epsilon),
      weight_(add_parameter("weight", {channels}, Init::constant(1))),
      bias_(add_parameter("bias", {channels})) {
  if (kind == Kind::Rms) return;
  mean_ = &add_buffer("running_mean", {channels});
  variance_ = &add_buffer("running_var", {channels}, Init::constant(1));
  add_buffer("num_batches_tracked", {});
}

Tensor ChannelNorm::forward(const Tensor& x) const {
  const auto per_channel = [](const Parameter* parameter, const Tensor& like) {
    return parameter->like(like).view({-1, 1, 1});
  };
  const Tensor wide = x.to(at::kFloat);
  const Tensor centred = mean_ != nullptr ? wide - per_channel(mean_, wide) : wide;
  const Tensor variance = mean_ != nullptr ? per_channel(variance_, wide) : wide.square().mean(1, true);
  const Tensor unit = (centred * at::rsqrt(variance + epsilon_)).to(x.scalar_type());
  return at::addcmul(per_channel(&bias_, x), unit, per_channel(&weight_, x));
}

GroupNorm::GroupNorm(int64_t groups, int64_t channels, double epsilon)
    : groups_(groups),
      epsilon_(epsilon),
      weight_(add_parameter("weight", {channels}, Init::constant(1))),
      bias_(add_parameter("bias", {channels})) {}

Tensor GroupNorm::forward(const Tensor& x) const {
  return at::group_norm(x, groups_, weight_.like(x), bias_.like(x), epsilon_);
}

GatedConvolution::GatedConvolution(int64_t width, int64_t hidden)
    : widen_(add<Conv2d>("conv_inverted", width, 2 * hidden, 1)),
      mix_(add<Conv2d>("conv_depth", 2 * hidden, 2 * hidden, 3, ConvOptions{.groups = 2 * hidden})),
      narrow_(add<Conv2d>("conv_point", hidden, width, 1, ConvOptions{.bias = false})) {}

Tensor GatedConvolution::forward(const Tensor& x) const {
  const Tensor wide = swish(widen_.forward_channels_last(x.permute({0, 2, 3, 1})));
  return narrow_.forward_channels_last(gated_halves(mix_.forward_channels_last(wide), GateHalf::Second))
      .permute({0, 3, 1, 2});
}

}  // namespace calotype
