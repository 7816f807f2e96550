#pragma once

#include "core/families/wan/architecture.h"
#include "core/nn/block_runner.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"

// Wan's transformer (arXiv 2503.20314), under diffusers' names. Tokens are [B, f, n, D]: n of each latent
// frame's N. Under sequence parallelism a rank has an equal share of every frame, the last ones padded;
// otherwise n = N.
namespace calotype::wan {

/// What every block of one pass needs.
struct BlockContext {
  RotaryTable rotary;    ///< of this rank's tokens
  int64_t frame_tokens;  ///< N
  TokenSplit split;
  ActiveAdapters adapters;
  Tensor text_bias;  ///< [B, 1, 1, T], or undefined
};

/// For this rank's tokens of a grid of frames x rows x columns.
RotaryTable rotary_table(int64_t head_size, const Shape& grid, const TokenSplit& split, at::Device device);

class Attention : public Module {
 public:
  explicit Attention(const Architecture& architecture);

  /// Over all tokens of each clip. [B, f, n, D] -> the same
  Tensor among(const Tensor& tokens, const BlockContext& context) const;
  /// text [B, T, D]
  Tensor towards(const Tensor& tokens, const Tensor& text, const BlockContext& context) const;

 private:
  /// [B, ..., D] -> [B, L, H, d]
  Tensor heads_of(const Tensor& x) const;
  Tensor mix(const Tensor& query, const Tensor& key, const Tensor& value, const ActiveAdapters& adapters,
             const Tensor& bias = {}) const;

  int64_t heads_;
  const Linear& query_;
  const Linear& key_;
  const Linear& value_;
  const Linear& output_;
  const RmsNorm& query_norm_;  // over all heads together
  const RmsNorm& key_norm_;
};

class Block : public Module {
 public:
  explicit Block(const Architecture& architecture);
  /// modulation [B, f or 1, 1, 6, D] in fp32, text [B, T, D]
  Tensor forward(const Tensor& tokens, const Tensor& modulation, const Tensor& text,
                 const BlockContext& context) const;

 private:
  double epsilon_;
  Parameter& table_;
  const Attention& self_attention_;
  const Attention& text_attention_;
  LayerNorm& text_norm_;
  const Linear& expand_;
  const Linear& contract_;
};

class Transformer : public Module {
 public:
  struct Times {
    Tensor embedding;   ///< [B, f or 1, 1, 1, D], fp32
    Tensor modulation;  ///< [B, f or 1, 1, 6, D]
  };

  explicit Transformer(const Architecture& architecture);

  /// latents [B, input_channels, f, h, w], timesteps [B] or [B, f] from 0 to 1000, text [B, T, text_width] ->
  /// the velocity, noise minus data, [B, channels, f, h, w], fp32
  Tensor forward(const Tensor& latents, const Tensor& timesteps, const Tensor& text, Pass& pass) const;

  Tensor embed_patches(const Tensor& latents, const Pass& pass) const;
  Times embed_times(const Tensor& timesteps, const Pass& pass) const;
  Tensor embed_text(const Tensor& text, const Pass& pass) const;

  const Architecture& architecture() const { return architecture_; }
  const Block& block(int64_t index) const { return *blocks_.at(index); }

 private:
  Linear& add_embedder(const std::string& name, int64_t inputs);

  Architecture architecture_;
  const Parameter& patch_weight_;
  const Parameter& patch_bias_;
  Linear& time_in_;
  Linear& time_out_;
  const Linear& time_modulation_;
  const Linear& text_in_;
  const Linear& text_out_;
  std::vector<const Block*> blocks_;
  Parameter& output_table_;
  const Linear& output_;
};

}  // namespace calotype::wan
