#include "core/encoders/dc_ae_blocks.h"

#include "core/base/text.h"
#include "core/nn/attention.h"

namespace calotype::dc_ae {
namespace {

ChannelNorm::Kind norm_kind(const DcAeStageConfig& stage) {
  return stage.batch_norm ? ChannelNorm::Kind::FrozenBatch : ChannelNorm::Kind::Rms;
}

Tensor across_channels(const Linear& linear, const Tensor& x) {
  return linear.forward(x.movedim(1, -1)).movedim(-1, 1);
}

}  // namespace

Tensor average_channels(const Tensor& x, int64_t channels) {
  return x.unflatten(1, {channels, -1}).mean(2);
}

Tensor repeat_channels(const Tensor& x, int64_t channels) {
  return x.unsqueeze(2).expand({-1, -1, channels / x.size(1), -1, -1}).flatten(1, 2);
}

ResBlock::ResBlock(const DcAeStageConfig& stage)
    : relu_(stage.relu),
      first_(add<Conv2d>("conv1", stage.width, stage.width, 3)),
      second_(add<Conv2d>("conv2", stage.width, stage.width, 3, ConvOptions{.bias = false})),
      norm_(add<ChannelNorm>("norm", norm_kind(stage), stage.width, kEpsilon)) {}

Tensor ResBlock::forward(const Tensor& x) const {
  const Tensor hidden = first_.forward(x);
  return x + norm_.forward(second_.forward(relu_ ? at::relu(hidden) : at::silu(hidden)));
}

MultiscaleAttention::MultiscaleAttention(const DcAeStageConfig& stage, int64_t head_size)
    : head_size_(head_size),
      out_(add<Linear>("to_out", stage.width * (1 + std::ssize(stage.kernels)), stage.width,
                       LinearOptions{.bias = false})),
      norm_(add<ChannelNorm>("norm_out", norm_kind(stage), stage.width, kEpsilon)) {
  for (const char* name : {"to_q", "to_k", "to_v"}) {
    projections_.push_back(&add<Linear>(name, stage.width, stage.width, LinearOptions{.bias = false}));
  }
  const int64_t all = 3 * stage.width;
  for (const int64_t kernel : stage.kernels) {
    const std::string name = cat("to_qkv_multiscale.", scales_.size());
    scales_.push_back(
        {&add<Conv2d>(name + ".proj_in", all, all, kernel, ConvOptions{.groups = all, .bias = false}),
         &add<Conv2d>(name + ".proj_out", all, all, 1,
                      ConvOptions{.groups = all / head_size, .bias = false})});
  }
}

Tensor MultiscaleAttention::forward(const Tensor& x) const {
  Tensors projected;
  for (const Linear* projection : projections_) projected.push_back(across_channels(*projection, x));
  Tensors scales = {at::cat(projected, 1)};
  for (const Scale& scale : scales_) scales.push_back(scale.mix->forward(scale.spread->forward(scales[0])));

  // Each run of 3d channels is a head's q, k and v, whichever of to_q, to_k and to_v made it.
  const Tensor channels = at::cat(scales, 1).to(at::kFloat).flatten(2);
  const Tensors qkv = channels.unflatten(1, {-1, 3, head_size_}).unbind(2);  // 3 x [B, heads, d, HW]
  const Tensor mixed = linear_attention(qkv[0], qkv[1], qkv[2]).to(x.scalar_type());
  return x + norm_.forward(across_channels(out_, mixed.reshape({x.size(0), -1, x.size(2), x.size(3)})));
}

VitBlock::VitBlock(const DcAeStageConfig& stage, int64_t head_size)
    : attention_(add<MultiscaleAttention>("attn", stage, head_size)),
      feed_forward_(add<GatedConvolution>("conv_out", stage.width, 4 * stage.width)),
      norm_(add<ChannelNorm>("conv_out.norm", ChannelNorm::Kind::Rms, stage.width, kEpsilon)) {}

Tensor VitBlock::forward(const Tensor& x) const {
  const Tensor attended = attention_.forward(x);
  return attended + norm_.forward(feed_forward_.forward(attended));
}

Down::Down(const Resampling& how)
    : how_(how),
      conv_(add<Conv2d>("conv", how.inputs, how.shuffles ? how.outputs / 4 : how.outputs, 3,
                        ConvOptions{.stride = how.shuffles ? 1 : 2})) {}

Tensor Down::forward(const Tensor& x) const {
  const Tensor y = how_.shuffles ? at::pixel_unshuffle(conv_.forward(x), 2) : conv_.forward(x);
  return how_.shortcut ? y + average_channels(at::pixel_unshuffle(x, 2), how_.outputs) : y;
}

Up::Up(const Resampling& how)
    : how_(how), conv_(add<Conv2d>("conv", how.inputs, how.shuffles ? 4 * how.outputs : how.outputs, 3)) {}

Tensor Up::forward(const Tensor& x) const {
  const Tensor y = how_.shuffles ? at::pixel_shuffle(conv_.forward(x), 2)
                                 : conv_.forward(at::upsample_nearest2d(x, {2 * x.size(2), 2 * x.size(3)}));
  return how_.shortcut ? y + at::pixel_shuffle(repeat_channels(x, 4 * how_.outputs), 2) : y;
}

void Stage::append_blocks(const DcAeStageConfig& stage, int64_t head_size) {
  for (int64_t block = 0; block < stage.blocks; ++block) {
    stage.has_attention ? append<VitBlock>(stage, head_size) : append<ResBlock>(stage);
  }
}

Tensor Stage::forward(const Tensor& x) const {
  Tensor y = x;
  for (const Block* block : blocks_) y = block->forward(y);
  return y;
}

}  // namespace calotype::dc_ae
