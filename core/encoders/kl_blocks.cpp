#include "core/encoders/kl_blocks.h"

#include "core/base/text.h"
#include "core/nn/attention.h"

namespace calotype::kl {
namespace {

constexpr double kNormEpsilon = 1e-6;

}  // namespace

ResBlock::ResBlock(int64_t inputs, int64_t outputs, int64_t groups)
    : norm1_(add<GroupNorm>("norm1", groups, inputs, kNormEpsilon)),
      conv1_(add<Conv2d>("conv1", inputs, outputs, 3)),
      norm2_(add<GroupNorm>("norm2", groups, outputs, kNormEpsilon)),
      conv2_(add<Conv2d>("conv2", outputs, outputs, 3)),
      shortcut_(inputs != outputs ? &add<Conv2d>("conv_shortcut", inputs, outputs, 1) : nullptr) {}

Tensor ResBlock::forward(const Tensor& x) const {
  Tensor y = conv1_.forward(at::silu(norm1_.forward(x)));
  y = conv2_.forward(at::silu(norm2_.forward(y)));
  return y + (shortcut_ != nullptr ? shortcut_->forward(x) : x);
}

Middle::Middle(int64_t width, int64_t groups)
    : before_(add<ResBlock>("resnets.0", width, width, groups)),
      norm_(add<GroupNorm>("attentions.0.group_norm", groups, width, kNormEpsilon)),
      query_(add<Linear>("attentions.0.to_q", width, width)),
      key_(add<Linear>("attentions.0.to_k", width, width)),
      value_(add<Linear>("attentions.0.to_v", width, width)),
      output_(add<Linear>("attentions.0.to_out.0", width, width)),
      after_(add<ResBlock>("resnets.1", width, width, groups)) {}

Tensor Middle::forward(const Tensor& x) const {
  const Tensor map = before_.forward(x);
  const Tensor cells = norm_.forward(map).flatten(2).mT().unsqueeze(1).contiguous();  // [B, 1, H * W, C]
  const Tensor mixed = attention(query_.forward(cells), key_.forward(cells), value_.forward(cells));
  return after_.forward(map + output_.forward(mixed).mT().reshape(map.sizes()));
}

Level::Level(int64_t inputs, int64_t outputs, const HalfConfig& config, Step step) {
  for (int64_t index = 0; index < config.blocks; ++index)
    blocks_.push_back(
        &add<ResBlock>(cat("resnets.", index), index == 0 ? inputs : outputs, outputs, config.groups));
  if (step == Step::Down)
    down_ =
        &add<Conv2d>("downsamplers.0.conv", outputs, outputs, 3, ConvOptions{.stride = 2, .padded = false});
  if (step == Step::Up) up_ = &add<Conv2d>("upsamplers.0.conv", outputs, outputs, 3);
}

Tensor Level::forward(Tensor x) const {
  for (const ResBlock* block : blocks_) x = block->forward(x);
  if (down_ != nullptr) return down_->forward(at::constant_pad_nd(x, {0, 1, 0, 1}));  // right and bottom only
  if (up_ != nullptr) return up_->forward(at::upsample_nearest2d(x, {2 * x.size(2), 2 * x.size(3)}));
  return x;
}

Encoder::Encoder(const HalfConfig& config)
    : conv_in_(add<Conv2d>("conv_in", config.inputs, config.widths.front(), 3)),
      middle_(add<Middle>("mid_block", config.widths.back(), config.groups)),
      norm_out_(add<GroupNorm>("conv_norm_out", config.groups, config.widths.back(), kNormEpsilon)),
      conv_out_(add<Conv2d>("conv_out", config.widths.back(), config.outputs, 3)) {
  const std::vector<int64_t>& widths = config.widths;
  for (size_t i = 0; i < widths.size(); ++i) {
    levels_.push_back(&add<Level>(cat("down_blocks.", i), widths[i == 0 ? 0 : i - 1], widths[i], config,
                                  i + 1 < widths.size() ? Level::Step::Down : Level::Step::None));
  }
}

Tensor Encoder::forward(const Tensor& pixels) const {
  Tensor x = conv_in_.forward(pixels);
  for (const Level* level : levels_) x = level->forward(std::move(x));
  return conv_out_.forward(at::silu(norm_out_.forward(middle_.forward(x))));
}

Decoder::Decoder(const HalfConfig& config)
    : conv_in_(add<Conv2d>("conv_in", config.inputs, config.widths.back(), 3)),
      middle_(add<Middle>("mid_block", config.widths.back(), config.groups)),
      norm_out_(add<GroupNorm>("conv_norm_out", config.groups, config.widths.front(), kNormEpsilon)),
      conv_out_(add<Conv2d>("conv_out", config.widths.front(), config.outputs, 3)) {
  const std::vector<int64_t> widths(config.widths.rbegin(), config.widths.rend());
  for (size_t i = 0; i < widths.size(); ++i) {
    levels_.push_back(&add<Level>(cat("up_blocks.", i), widths[i == 0 ? 0 : i - 1], widths[i], config,
                                  i + 1 < widths.size() ? Level::Step::Up : Level::Step::None));
  }
}

Tensor Decoder::forward(const Tensor& latents) const {
  Tensor x = middle_.forward(conv_in_.forward(latents));
  for (const Level* level : levels_) x = level->forward(std::move(x));
  return conv_out_.forward(at::silu(norm_out_.forward(x)));
}

}  // namespace calotype::kl
