#include "core/encoders/wan_ae_network.h"

#include "core/base/text.h"

namespace calotype::wan_ae {
namespace {

/// Squares of pixels -> channels in the order (c, dx, dy).
Tensor fold_pixels(const Tensor& x, int64_t patch) {
  const Tensor squares = x.unflatten(4, {-1, patch}).unflatten(3, {-1, patch});  // [B, C, T, h, dy, w, dx]
  return squares.permute({0, 1, 6, 4, 2, 3, 5}).flatten(1, 3);
}

Tensor unfold_pixels(const Tensor& x, int64_t patch) {
  const Tensor squares = x.unflatten(1, {-1, patch, patch});  // [B, C, dx, dy, T, h, w]
  return squares.permute({0, 1, 4, 5, 3, 6, 2}).flatten(5, 6).flatten(3, 4);
}

/// Around a level of the encoder: boxes of cells are folded into channels in the order (c, dt, dy, dx), and
/// neighbouring channels are averaged. The first frame's box is filled with zeros before it.
Tensor averaging_shortcut(const Tensor& x, const Level<Down>& level) {
  const int64_t side = level.step != nullptr ? 2 : 1;
  const Tensor whole = x.size(2) < level.frames ? at::constant_pad_nd(x, {0, 0, 0, 0, 1, 0}) : x;
  const Tensor boxes =
      whole.unflatten(4, {-1, side}).unflatten(3, {-1, side}).unflatten(2, {-1, level.frames});
  return boxes.permute({0, 1, 3, 5, 7, 2, 4, 6}).flatten(1, 4).unflatten(1, {level.width, -1}).mean(2);
}

/// Around a level of the decoder: channels are repeated, and unfolded in the same order. The first frame
/// keeps only the end of its box.
Tensor repeating_shortcut(const Tensor& x, const Level<Up>& level, const Stream& stream) {
  const Tensor repeated = x.repeat_interleave(level.width * level.frames * 4 / x.size(1), 1);
  Tensor boxes = repeated.unflatten(1, {level.width, level.frames, 2, 2});  // [B, C, dt, dy, dx, T, h, w]
  if (stream.is_first()) boxes = boxes.slice(2, -1);
  return boxes.permute({0, 1, 5, 2, 6, 3, 7, 4}).flatten(6, 7).flatten(4, 5).flatten(2, 3);
}

template <class Step>
Tensor through_level(Tensor x, const Level<Step>& level, Stream& stream) {
  for (const ResBlock* block : level.blocks) x = block->forward(x, stream);
  return level.step != nullptr ? level.step->forward(x, stream) : x;
}

}  // namespace

std::string encoder_layer_name(const NetworkConfig& config, size_t level, int64_t index) {
  if (!config.has_shortcuts) return cat("down_blocks.", level * (config.blocks + 1) + index);
  return cat("down_blocks.", level, index < config.blocks ? cat(".resnets.", index) : ".downsampler");
}

std::string decoder_layer_name(const NetworkConfig& config, size_t level, int64_t index) {
  if (index <= config.blocks) return cat("up_blocks.", level, ".resnets.", index);
  return cat("up_blocks.", level, config.has_shortcuts ? ".upsampler" : ".upsamplers.0");
}

Encoder::Encoder(const NetworkConfig& config)
    : config_(config),
      conv_in_(add<CausalConv>("conv_in", config.folded_channels(), config.encoder_width)),
      middle_(add<Middle>("mid_block", config.encoder_width * config.multipliers.back())),
      norm_out_(add<Norm>("norm_out", config.encoder_width * config.multipliers.back())),
      conv_out_(add<CausalConv>("conv_out", config.encoder_width * config.multipliers.back(),
                                2 * config.latent_channels)) {
  int64_t width = config.encoder_width;
  for (size_t i = 0; i < kLevels; ++i) {
    Level<Down>& level = levels_.emplace_back();
    level.width = config.encoder_width * config.multipliers[i];
    for (int64_t block = 0; block < config.blocks; ++block, width = level.width)
      level.blocks.push_back(&add<ResBlock>(encoder_layer_name(config, i, block), width, level.width));
    if (i + 1 == kLevels) break;
    level.frames = halves_frames(i) ? 2 : 1;
    level.step = &add<Down>(encoder_layer_name(config, i, config.blocks), width, level.frames > 1);
  }
}

Tensor Encoder::forward(const Tensor& pixels, Stream& stream) const {
  Tensor x = conv_in_.forward(fold_pixels(pixels, config_.patch), stream);
  for (const Level<Down>& level : levels_) {
    const Tensor around = config_.has_shortcuts ? averaging_shortcut(x, level) : Tensor();
    x = through_level(std::move(x), level, stream);
    if (around.defined()) x = x + around;
  }
  return conv_out_.forward(at::silu(norm_out_.forward(middle_.forward(x, stream))), stream);
}

Decoder::Decoder(const NetworkConfig& config)
    : config_(config),
      conv_in_(add<CausalConv>("conv_in", config.latent_channels,
                               config.decoder_width * config.multipliers.back())),
      middle_(add<Middle>("mid_block", config.decoder_width * config.multipliers.back())),
      norm_out_(add<Norm>("norm_out", config.decoder_width * config.multipliers.front())),
      conv_out_(add<CausalConv>("conv_out", config.decoder_width * config.multipliers.front(),
                                config.folded_channels())) {
  int64_t width = config.decoder_width * config.multipliers.back();
  for (size_t i = 0; i < kLevels; ++i) {
    const size_t depth = kLevels - 1 - i;
    Level<Up>& level = levels_.emplace_back();
    level.width = config.decoder_width * config.multipliers[depth];
    for (int64_t block = 0; block <= config.blocks; ++block, width = level.width)
      level.blocks.push_back(&add<ResBlock>(decoder_layer_name(config, i, block), width, level.width));
    if (depth == 0) break;
    if (!config.has_shortcuts) width /= 2;
    level.frames = halves_frames(depth - 1) ? 2 : 1;
    level.step =
        &add<Up>(decoder_layer_name(config, i, config.blocks + 1), level.width, width, level.frames > 1);
  }
}

Tensor Decoder::forward(const Tensor& latents, Stream& stream) const {
  Tensor x = middle_.forward(conv_in_.forward(latents, stream), stream);
  for (const Level<Up>& level : levels_) {
    const Tensor input = config_.has_shortcuts && level.step != nullptr ? x : Tensor();
    x = through_level(std::move(x), level, stream);
    if (input.defined()) x = x + repeating_shortcut(input, level, stream);
  }
  x = at::silu(norm_out_.forward(x));
  return unfold_pixels(conv_out_.forward(x, stream), config_.patch);
}

}  // namespace calotype::wan_ae
