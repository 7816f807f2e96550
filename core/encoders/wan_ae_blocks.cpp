#include "core/encoders/wan_ae_blocks.h"

#include <cmath>

#include "core/nn/attention.h"

namespace calotype::wan_ae {
namespace {

/// Applies a function of pictures, [B T, C, H, W], to a clip.
template <class Function>
Tensor frame_by_frame(const Tensor& x, const Function& function) {
  const Tensor frames = function(x.transpose(1, 2).flatten(0, 1));
  return frames.unflatten(0, {x.size(0), x.size(2)}).transpose(1, 2);
}

Shape channels_first(int64_t channels, size_t further_axes) {
  Shape shape(further_axes + 1, 1);
  shape[0] = channels;
  return shape;
}

}  // namespace

Tensor Stream::map(const Tensor& clip, int64_t frames, int64_t result_frames, const Step& step) {
  const int64_t later_chunks = (clip.size(2) - 1) / frames;
  Stream stream;
  stream.is_last_ = later_chunks == 0;
  const Tensor first = step(clip.narrow(2, 0, 1), stream);
  Shape shape = first.sizes().vec();
  shape[2] = 1 + later_chunks * result_frames;
  Tensor result = at::empty(shape, first.options().dtype(at::kFloat));
  result.narrow(2, 0, 1).copy_(first);
  stream.is_first_ = false;
  for (int64_t chunk = 0; chunk < later_chunks; ++chunk) {
    stream.is_last_ = chunk + 1 == later_chunks;
    const Tensor next = step(clip.narrow(2, 1 + chunk * frames, frames), stream);
    result.narrow(2, 1 + chunk * result_frames, result_frames).copy_(next);
  }
  return result;
}

Tensor Stream::with_history(const Module& layer, const Tensor& x, int64_t kept) {
  Tensor& history = history_[&layer];
  Tensor window = history.defined() ? at::cat({history, x}, 2) : x;
  // Copied, since a view would keep the whole window alive; and in place if it can be, or the heap fragments.
  const Tensor tail = window.slice(2, -kept);
  if (is_last_) {
    history.reset();
  } else if (history.defined() && history.sizes() == tail.sizes() && !tail.requires_grad()) {
    history.copy_(tail);
  } else {
    history = tail.clone();
  }
  return window;
}

CausalConv::CausalConv(int64_t inputs, int64_t outputs, int64_t frames, int64_t side)
    : weight_(add_parameter("weight", {outputs, inputs, frames, side, side}, Init::xavier())),
      bias_(add_parameter("bias", {outputs})) {}

Tensor CausalConv::forward(const Tensor& x, Stream& stream) const {
  const int64_t reach = weight_.shape[2] - 1;
  if (reach == 0) return slide(x);
  Tensor window = stream.with_history(*this, x, reach);
  // A single frame needs no zeros before it: the slices that would meet them are left out.
  const int64_t zeros = x.size(2) + reach - window.size(2);
  if (zeros > 0 && x.size(2) > 1) window = at::constant_pad_nd(window, {0, 0, 0, 0, zeros, 0});
  return slide(window);
}

Tensor CausalConv::slide(const Tensor& window, int64_t frame_stride) const {
  const Tensor kernel = weight_.value.slice(2, -window.size(2)).to(window.scalar_type());
  const int64_t padding = weight_.shape.back() / 2;
  return at::conv3d(window, kernel, bias_.like(window), {frame_stride, 1, 1}, {0, padding, padding});
}

Norm::Norm(int64_t channels, size_t axes)
    : gamma_(add_parameter("gamma", channels_first(channels, axes), Init::constant(1))) {}

Tensor Norm::forward(const Tensor& x) const {
  constexpr double kLeastLength = 1e-12;
  const Tensor wide = x.to(at::promote_types(x.scalar_type(), at::kFloat));
  const Tensor length = wide.square().sum(1, true).clamp_min(kLeastLength * kLeastLength).sqrt();
  const Tensor scale = gamma_.like(wide) * std::sqrt(static_cast<double>(x.size(1)));
  return (wide / length * scale).to(x.scalar_type());
}

ResBlock::ResBlock(int64_t inputs, int64_t outputs)
    : norm1_(add<Norm>("norm1", inputs)),
      conv1_(add<CausalConv>("conv1", inputs, outputs)),
      norm2_(add<Norm>("norm2", outputs)),
      conv2_(add<CausalConv>("conv2", outputs, outputs)),
      shortcut_(inputs != outputs ? &add<CausalConv>("conv_shortcut", inputs, outputs, 1, 1) : nullptr) {}

Tensor ResBlock::forward(const Tensor& x, Stream& stream) const {
  // A step a line, so that each result is freed as the next is made.
  Tensor y = at::silu(norm1_.forward(x));
  y = conv1_.forward(y, stream);
  y = at::silu(norm2_.forward(y));
  y = conv2_.forward(y, stream);
  return y + (shortcut_ != nullptr ? shortcut_->slide(x) : x);
}

Middle::Middle(int64_t width)
    : before_(add<ResBlock>("resnets.0", width, width)),
      norm_(add<Norm>("attentions.0.norm", width, 2)),
      to_qkv_(add<Conv2d>("attentions.0.to_qkv", width, 3 * width, 1)),
      output_(add<Conv2d>("attentions.0.proj", width, width, 1)),
      after_(add<ResBlock>("resnets.1", width, width)) {}

Tensor Middle::attend(const Tensor& frames) const {
  const Tensor cells =
      to_qkv_.forward(norm_.forward(frames)).flatten(2).mT().contiguous();  // [B T, H W, 3 C]
  const Tensors qkv = cells.unsqueeze(1).chunk(3, -1);
  return output_.forward(attention(qkv[0], qkv[1], qkv[2]).mT().reshape(frames.sizes()));
}

Tensor Middle::forward(const Tensor& x, Stream& stream) const {
  const Tensor y = before_.forward(x, stream);
  return after_.forward(y + frame_by_frame(y, [&](const Tensor& frames) { return attend(frames); }), stream);
}

Down::Down(int64_t width, bool in_time)
    : in_space_(add<Conv2d>("resample.1", width, width, 3, ConvOptions{.stride = 2, .padded = false})),
      in_time_(in_time ? &add<CausalConv>("time_conv", width, width, 3, 1) : nullptr) {}

Tensor Down::forward(const Tensor& x, Stream& stream) const {
  Tensor y = frame_by_frame(
      x, [&](const Tensor& frames) { return in_space_.forward(at::constant_pad_nd(frames, {0, 1, 0, 1})); });
  if (in_time_ == nullptr) return y;
  // Frame 0 passes as it is, and frame k is made of 2k - 2, 2k - 1 and 2k.
  y = stream.with_history(*this, y, 1);
  return stream.is_first() ? y : in_time_->slide(y, 2);
}

Up::Up(int64_t inputs, int64_t outputs, bool in_time)
    : in_space_(add<Conv2d>("resample.1", inputs, outputs, 3)),
      in_time_(in_time ? &add<CausalConv>("time_conv", inputs, 2 * inputs, 3, 1) : nullptr) {}

Tensor Up::forward(const Tensor& x, Stream& stream) const {
  Tensor y = x;
  // Frame 0 is not doubled, and is no part of the others' history. [B, 2 C, T, ...] -> [B, C, 2 T, ...]
  if (in_time_ != nullptr && !stream.is_first())
    y = at::stack(in_time_->forward(x, stream).chunk(2, 1), 3).flatten(2, 3);
  return frame_by_frame(y, [&](const Tensor& frames) {
    return in_space_.forward(at::upsample_nearest2d(frames, {2 * frames.size(2), 2 * frames.size(3)}));
  });
}

}  // namespace calotype::wan_ae
