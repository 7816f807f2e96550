#include "core/families/wan/transformer.h"

#include <cmath>

#include "core/base/text.h"
#include "core/nn/activations.h"
#include "core/nn/attention.h"

namespace calotype::wan {
namespace {

constexpr double kRotaryTheta = 10000;

Init table_init(const Architecture& architecture) {
  return Init::normal(1 / std::sqrt(static_cast<double>(architecture.width())));
}

/// [B, f, N, ...] -> [B, f, n, ...]
Tensor own_share(const Tensor& all, const TokenSplit& split) {
  if (split.count == 1) return all;
  const int64_t share = (all.size(2) + split.count - 1) / split.count;
  // The padding repeats the last token.
  const Tensor places =
      at::arange(split.index * share, (split.index + 1) * share, all.options().dtype(at::kLong));
  return all.index_select(2, places.clamp_max(all.size(2) - 1));
}

/// [B, f, n, ...] of every rank -> [B, f, N, ...]
Tensor all_shares(const Tensor& own, const TokenSplit& split, int64_t frame_tokens) {
  return split.count == 1 ? own : split.gather(own).movedim(0, 2).flatten(2, 3).narrow(2, 0, frame_tokens);
}

/// In fp32, whatever the tokens' dtype.
Tensor modulated(const Tensor& tokens, const Tensor& shift, const Tensor& scale, double epsilon) {
  return modulated_layer_norm(tokens.to(at::kFloat), shift, scale, epsilon).to(tokens.scalar_type());
}

struct FoldedText {
  Tensor states;
  Tensor bias;
};

/// Wan attends to the zeros that pad a prompt. n equal keys weigh as much as one whose score is raised by ln
/// n. bf16 would round that, and a GPU would have to wait for the count.
FoldedText with_padding_folded(const Tensor& text, const Pass& pass) {
  if (!pass.device.is_cpu() || pass.dtype == at::kBFloat16 || text.requires_grad()) return {text, {}};
  const Tensor used = text.any(2).any(0).nonzero();
  const int64_t length = used.numel() > 0 ? used.max().item<int64_t>() + 1 : 0;
  const int64_t padding = text.size(1) - length;
  if (padding < 2) return {text, {}};
  const Tensor bias = at::zeros({text.size(0), 1, 1, length + 1}, pass.dtype);
  bias.select(3, length).fill_(std::log(static_cast<double>(padding)));
  return {text.narrow(1, 0, length + 1), bias};
}

}  // namespace

RotaryTable rotary_table(int64_t head_size, const Shape& grid, const TokenSplit& split, at::Device device) {
  const Tensor all = at::cartesian_prod({at::arange(grid[0]), at::arange(grid[1]), at::arange(grid[2])});
  const int64_t side = head_size / 6 * 2;
  return {own_share(all.view({1, grid[0], -1, 3}), split).flatten(0, 2),
          {head_size - 2 * side, side, side},
          kRotaryTheta,
          device,
          at::kDouble};
}

Attention::Attention(const Architecture& architecture)
    : heads_(architecture.heads),
      query_(add<Linear>("to_q", architecture.width(), architecture.width())),
      key_(add<Linear>("to_k", architecture.width(), architecture.width())),
      value_(add<Linear>("to_v", architecture.width(), architecture.width())),
      output_(add<Linear>("to_out.0", architecture.width(), architecture.width())),
      query_norm_(add<RmsNorm>("norm_q", architecture.width(), architecture.epsilon)),
      key_norm_(add<RmsNorm>("norm_k", architecture.width(), architecture.epsilon)) {}

Tensor Attention::heads_of(const Tensor& x) const {
  return x.reshape({x.size(0), -1, heads_, x.size(-1) / heads_});
}

Tensor Attention::mix(const Tensor& query, const Tensor& key, const Tensor& value,
                      const ActiveAdapters& adapters, const Tensor& bias) const {
  const Tensor mixed = attention(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), bias);
  return adapters.apply(output_, mixed.transpose(1, 2).flatten(2));
}

Tensor Attention::among(const Tensor& tokens, const BlockContext& context) const {
  const ActiveAdapters& adapters = context.adapters;
  const auto turned = [&](const Linear& layer, const RmsNorm& norm) {
    return context.rotary.rotate(heads_of(norm.forward(adapters.apply(layer, tokens))));
  };
  // Queries stay with their rank, and meet everyone's keys and values.
  const auto everyones = [&](const Tensor& own) {
    return heads_of(all_shares(own.reshape(tokens.sizes()), context.split, context.frame_tokens));
  };
  const Tensor query = turned(query_, query_norm_);
  const Tensor key = everyones(turned(key_, key_norm_));
  const Tensor value = everyones(adapters.apply(value_, tokens));
  return mix(query, key, value, adapters).view(tokens.sizes());
}

Tensor Attention::towards(const Tensor& tokens, const Tensor& text, const BlockContext& context) const {
  const ActiveAdapters& adapters = context.adapters;
  const Tensor query = heads_of(query_norm_.forward(adapters.apply(query_, tokens)));
  const Tensor key = heads_of(key_norm_.forward(adapters.apply(key_, text)));
  return mix(query, key, heads_of(adapters.apply(value_, text)), adapters, context.text_bias)
      .view(tokens.sizes());
}

Block::Block(const Architecture& architecture)
    : epsilon_(architecture.epsilon),
      table_(add_parameter("scale_shift_table", {1, 6, architecture.width()}, table_init(architecture))),
      self_attention_(add<Attention>("attn1", architecture)),
      text_attention_(add<Attention>("attn2", architecture)),
      text_norm_(add<LayerNorm>("norm2", architecture.width(), epsilon_)),
      expand_(add<Linear>("ffn.net.0.proj", architecture.width(), architecture.hidden)),
      contract_(add<Linear>("ffn.net.2", architecture.hidden, architecture.width())) {
  table_.stays_fp32 = true;
  text_norm_.keep_in_fp32();
}

Tensor Block::forward(const Tensor& tokens, const Tensor& modulation, const Tensor& text,
                      const BlockContext& context) const {
  const ActiveAdapters& adapters = context.adapters;
  const at::ScalarType dtype = tokens.scalar_type();
  const Tensors vectors = (modulation + table_.like(modulation)).unbind(3);  // shift, scale and gate, twice
  const Tensor mixed = self_attention_.among(modulated(tokens, vectors[0], vectors[1], epsilon_), context);
  Tensor x = add_gated(tokens, vectors[2], mixed).to(dtype);
  x = x + text_attention_.towards(text_norm_.forward(x.to(at::kFloat)).to(dtype), text, context);
  const Tensor wide = adapters.apply(expand_, modulated(x, vectors[3], vectors[4], epsilon_));
  return add_gated(x, vectors[5], adapters.apply(contract_, tanh_gelu(wide))).to(dtype);
}

Transformer::Transformer(const Architecture& architecture)
    : architecture_(architecture),
      patch_weight_(add_parameter("patch_embedding.weight",
                                  {architecture.width(), architecture.input_channels, 1, kPatch, kPatch},
                                  Init::xavier())),
      patch_bias_(add_parameter("patch_embedding.bias", {architecture.width()})),
      time_in_(add_embedder("time_embedder.linear_1", architecture.time_features)),
      time_out_(add_embedder("time_embedder.linear_2", architecture.width())),
      time_modulation_(
          add<Linear>("condition_embedder.time_proj", architecture.width(), 6 * architecture.width())),
      text_in_(add_embedder("text_embedder.linear_1", architecture.text_width)),
      text_out_(add_embedder("text_embedder.linear_2", architecture.width())),
      output_table_(
          add_parameter("scale_shift_table", {1, 2, architecture.width()}, table_init(architecture))),
      output_(add<Linear>("proj_out", architecture.width(), kPatch * kPatch * architecture.channels,
                          LinearOptions{.init = {}})) {
  time_in_.keep_in_fp32();
  time_out_.keep_in_fp32();
  output_table_.stays_fp32 = true;
  for (int64_t index = 0; index < architecture.blocks; ++index)
    blocks_.push_back(&add_block<Block>(cat("blocks.", index), architecture));
}

Linear& Transformer::add_embedder(const std::string& name, int64_t inputs) {
  return add<Linear>("condition_embedder." + name, inputs, architecture_.width(),
                     LinearOptions{.init = Init::normal(0.02)});
}

Tensor Transformer::embed_patches(const Tensor& latents, const Pass& pass) const {
  const Tensor cut = latents.to(pass.device, pass.dtype)
                         .unflatten(4, {-1, kPatch})
                         .unflatten(3, {-1, kPatch});  // [B, C, f, rows, 2, columns, 2]
  const Tensor patches = own_share(cut.permute({0, 2, 3, 5, 1, 4, 6}).flatten(4).flatten(2, 3), pass.split);
  return affine(patches, patch_weight_.like(patches).flatten(1), patch_bias_.like(patches));
}

Transformer::Times Transformer::embed_times(const Tensor& timesteps, const Pass& pass) const {
  const ActiveAdapters& adapters = pass.adapters;
  const Tensor features =
      sinusoidal_features(timesteps.to(pass.device).flatten(), architecture_.time_features);
  const Tensor embedding = adapters.apply(time_out_, at::silu(adapters.apply(time_in_, features)));
  const auto rows = [&](const Tensor& x, int64_t count) {
    return x.view({timesteps.size(0), -1, 1, count, architecture_.width()});
  };
  return {rows(embedding, 1), rows(adapters.apply(time_modulation_, at::silu(embedding)), 6)};
}

Tensor Transformer::embed_text(const Tensor& text, const Pass& pass) const {
  return pass.adapters.apply(text_out_,
                             tanh_gelu(pass.adapters.apply(text_in_, text.to(pass.device, pass.dtype))));
}

Tensor Transformer::forward(const Tensor& latents, const Tensor& timesteps, const Tensor& text,
                            Pass& pass) const {
  const Shape grid = {latents.size(2), latents.size(3) / kPatch, latents.size(4) / kPatch};
  const FoldedText folded = with_padding_folded(text, pass);
  const BlockContext context = {rotary_table(architecture_.head_size, grid, pass.split, pass.device),
                                grid[1] * grid[2], pass.split, pass.adapters, folded.bias};
  const Times times = embed_times(timesteps, pass);
  const Tensor embedded_text = embed_text(folded.states, pass);
  Tensor tokens = embed_patches(latents, pass);
  if (architecture_.absolute_positions) {
    const Tensor places =
        at::view_as_real(context.rotary.turns()).flatten(1).repeat({1, architecture_.heads});
    tokens = tokens + places.view(tokens.sizes().slice(1)).to(pass.dtype);
  }
  for (const Block* block : blocks_) {
    tokens = pass.blocks.run(*block, {tokens, times.modulation, embedded_text},
                             [block, context](const Tensors& inputs) {
                               return Tensors{block->forward(inputs[0], inputs[1], inputs[2], context)};
                             })[0];
  }
  const Tensors vectors = (times.embedding + output_table_.like(times.embedding)).unbind(3);  // shift, scale
  const Tensor own =
      pass.adapters.apply(output_, modulated(tokens, vectors[0], vectors[1], architecture_.epsilon));
  const Tensor patches =
      all_shares(own.to(at::kFloat), pass.split, context.frame_tokens)
          .reshape({-1, grid[0], grid[1], grid[2], kPatch, kPatch, architecture_.channels});
  return patches.permute({0, 6, 1, 2, 4, 3, 5}).flatten(5).flatten(3, 4);
}

}  // namespace calotype::wan
