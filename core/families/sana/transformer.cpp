#include "core/families/sana/transformer.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/nn/activations.h"
#include "core/nn/attention.h"
#include "core/nn/embeddings.h"

namespace calotype::sana {
namespace {

constexpr int64_t kTimeFeatures = 256;
constexpr double kRmsEpsilon = 1e-5;
constexpr double kOutputEpsilon = 1e-6;
constexpr double kPaddingScore = -10000;
constexpr Init kSmallInit = {Init::Kind::Normal, 0.02};
constexpr LinearOptions kSmallLinear = {.bias = true, .init = kSmallInit};
constexpr LinearOptions kStartsAtZero = {.bias = true, .init = {}};

Init table_init(const Architecture& architecture) {
  return Init::normal(1 / std::sqrt(static_cast<double>(architecture.width)));
}

/// [sin, cos] of the column and then of the row, with a side of any grid scaled to that of training. -> [N,
/// D]
Tensor position_table(const Architecture& architecture, int64_t rows, int64_t columns, at::Device device) {
  const double span = static_cast<double>(architecture.sample_size) / *architecture.interpolation_scale;
  const int64_t quarter = architecture.width / 4;
  const Tensor frequencies = at::pow(10000.0, at::arange(quarter, at::kDouble) / -quarter);
  const auto along = [&](int64_t count) {
    const Tensor angles = at::outer(at::arange(count, at::kDouble) * span / count, frequencies);
    return at::cat({angles.sin(), angles.cos()}, 1).to(device, at::kFloat);
  };
  return at::cat({along(columns).repeat({rows, 1}), along(rows).repeat_interleave(columns, 0)}, 1);
}

}  // namespace

Text Text::padded(const Tensors& rows, at::Device device) {
  std::vector<int64_t> counts(rows.size());
  std::ranges::transform(rows, counts.begin(), [](const Tensor& row) { return row.size(0); });
  Text text = {at::pad_sequence(rows, /*batch_first=*/true).to(device)};
  if (const int64_t longest = text.states.size(1); std::ranges::min(counts) < longest)
    text.is_text = (at::arange(longest) < at::tensor(counts).unsqueeze(1)).to(device);
  return text;
}

Text Text::rows(int64_t first, int64_t end) const {
  return {states.slice(0, first, end), is_text.defined() ? is_text.slice(0, first, end) : Tensor()};
}

Text Text::repeated(int64_t times) const {
  return {states.repeat({times, 1, 1}), is_text.defined() ? is_text.repeat({times, 1}) : Tensor()};
}

BlockContext::BlockContext(int64_t grid_rows, const Text& text, const Pass& pass)
    : rows(grid_rows), dtype(pass.dtype), adapters(pass.adapters) {
  if (!text.is_text.defined()) return;
  text_bias =
      (text.is_text.logical_not().to(pass.device, pass.dtype) * kPaddingScore).unsqueeze(1).unsqueeze(1);
}

Attention::Attention(const Architecture& architecture, int64_t heads, bool reads_text)
    : heads_(heads),
      query_(add<Linear>("to_q", architecture.width, architecture.width, LinearOptions{.bias = reads_text})),
      key_(add<Linear>("to_k", architecture.width, architecture.width, LinearOptions{.bias = reads_text})),
      value_(add<Linear>("to_v", architecture.width, architecture.width, LinearOptions{.bias = reads_text})),
      // Cross-attention has no gate, and at full strength would drown a new network's tokens.
      output_(add<Linear>("to_out.0", architecture.width, architecture.width,
                          reads_text ? kStartsAtZero : LinearOptions{})) {
  if (!architecture.has_qk_norm) return;
  query_norm_ = &add<RmsNorm>("norm_q", architecture.width, kRmsEpsilon);
  key_norm_ = &add<RmsNorm>("norm_k", architecture.width, kRmsEpsilon);
}

Tensor Attention::project(const Linear& layer, const RmsNorm* norm, const Tensor& x,
                          const BlockContext& context) const {
  const Tensor y = context.adapters.apply(layer, x);
  return (norm != nullptr ? norm->forward(y.to(at::kFloat)) : y).unflatten(-1, {heads_, -1});
}

Tensor Attention::among(const Tensor& x, const BlockContext& context) const {
  const Tensor input = x.to(context.dtype);
  const auto heads = [&](const Linear& layer, const RmsNorm* norm) {
    return project(layer, norm, input, context).to(at::kFloat).permute({0, 2, 3, 1});  // [B, H, d, N]
  };
  const Tensor mixed =
      linear_attention(heads(query_, query_norm_), heads(key_, key_norm_), heads(value_, nullptr));
  return context.adapters.apply(output_, mixed.flatten(1, 2).mT().to(context.dtype).contiguous());
}

Tensor Attention::across(const Tensor& x, const Tensor& text, const BlockContext& context) const {
  const auto heads = [&](const Linear& layer, const RmsNorm* norm, const Tensor& input) {
    return project(layer, norm, input.to(context.dtype), context)
        .to(context.dtype)
        .transpose(1, 2);  // [B, H, L, d]
  };
  const Tensor mixed = attention(heads(query_, query_norm_, x), heads(key_, key_norm_, text),
                                 heads(value_, nullptr, text), context.text_bias);
  return context.adapters.apply(output_, mixed.transpose(1, 2).flatten(2));
}

Block::Block(const Architecture& architecture)
    : epsilon_(architecture.epsilon),
      table_(add_parameter("scale_shift_table", {6, architecture.width}, table_init(architecture))),
      self_attention_(add<Attention>("attn1", architecture, architecture.heads, /*reads_text=*/false)),
      cross_attention_(add<Attention>("attn2", architecture, architecture.cross_heads, /*reads_text=*/true)),
      feed_forward_(add<GatedConvolution>("ff", architecture.width, architecture.hidden())) {}

Block::Outputs Block::forward(const Tensor& tokens, const Tensor& modulation, const Tensor& text,
                              const BlockContext& context) const {
  // Shift, scale and gate, twice: [B, 1, D] each.
  const Tensors vectors = (modulation.unflatten(1, {6, -1}) + table_.like(modulation)).chunk(6, 1);
  Outputs out;
  out.self_attention =
      self_attention_.among(modulated_layer_norm(tokens, vectors[0], vectors[1], epsilon_), context);
  Tensor x = add_gated(tokens, vectors[2], out.self_attention);
  out.cross_attention = cross_attention_.across(x, text, context);
  x = x + out.cross_attention;
  const Tensor normed = modulated_layer_norm(x, vectors[3], vectors[4], epsilon_).to(context.dtype);
  out.feed_forward = feed_forward_.forward(normed.mT().unflatten(2, {context.rows, -1}));  // [B, D, h, w]
  out.tokens = add_gated(x, vectors[5], out.feed_forward.flatten(2).mT());
  return out;
}

ScalarEmbedder::ScalarEmbedder(int64_t width, Init output_init)
    : input_(add<Linear>("linear_1", kTimeFeatures, width, kSmallLinear)),
      output_(add<Linear>("linear_2", width, width, LinearOptions{.init = output_init})) {}

Tensor ScalarEmbedder::forward(const Tensor& values, const ActiveAdapters& adapters) const {
  return adapters.apply(output_,
                        at::silu(adapters.apply(input_, sinusoidal_features(values, kTimeFeatures))));
}

std::string time_embedder_name(const Architecture& architecture) {
  return architecture.embeds_guidance ? "time_embed.timestep_embedder" : "time_embed.emb.timestep_embedder";
}

Transformer::Transformer(const Architecture& architecture)
    : architecture_(architecture),
      table_(add_parameter("scale_shift_table", {2, architecture.width}, table_init(architecture))),
      patches_(add<PatchProjection>("patch_embed.proj", architecture.channels, 1, architecture.width)),
      time_(add<ScalarEmbedder>(time_embedder_name(architecture), architecture.width, kSmallInit)),
      modulation_(add<Linear>("time_embed.linear", architecture.width, 6 * architecture.width, kSmallLinear)),
      text_in_(add<Linear>("caption_projection.linear_1", architecture.text_width, architecture.width,
                           kSmallLinear)),
      text_out_(
          add<Linear>("caption_projection.linear_2", architecture.width, architecture.width, kSmallLinear)),
      text_norm_(add<RmsNorm>("caption_norm", architecture.width, kRmsEpsilon)),
      output_(add<Linear>("proj_out", architecture.width, architecture.channels, kStartsAtZero)) {
  // It starts as no change to the teacher. Were its first layer zero too, neither would ever get a gradient.
  if (architecture.embeds_guidance)
    guidance_ = &add<ScalarEmbedder>("time_embed.guidance_embedder", architecture.width, Init::constant(0));
  for (int64_t index = 0; index < architecture.depth; ++index)
    blocks_.push_back(&add_block<Block>(cat("transformer_blocks.", index), architecture));
}

Tensor Transformer::embed_time(const Tensor& time, const Tensor& guidance, const Pass& pass) const {
  Tensor embedded = time_.forward(time.to(pass.device), pass.adapters);
  if (guidance_ == nullptr) return embedded;
  return embedded +
         guidance_->forward(guidance.to(pass.device) * architecture_.guidance_scale, pass.adapters);
}

Transformer::Embedded Transformer::embed(const Tensor& latents, const Condition& condition,
                                         const Pass& pass) const {
  const ActiveAdapters& adapters = pass.adapters;
  const Tensor cells = latents.to(pass.device, at::kFloat).flatten(2).mT().flatten(0, 1);  // [B N, C]
  Tensor tokens = patches_.forward(cells).unflatten(0, {latents.size(0), -1});
  if (architecture_.interpolation_scale)
    tokens = tokens + position_table(architecture_, latents.size(2), latents.size(3), pass.device);
  const Tensor time = embed_time(condition.time, condition.guidance, pass);
  const Tensor wide = adapters.apply(text_in_, condition.text.states.to(pass.device, pass.dtype));
  const Tensor text = text_norm_.forward(adapters.apply(text_out_, tanh_gelu(wide)).to(at::kFloat));
  return {tokens, time, adapters.apply(modulation_, at::silu(time)), text.to(pass.dtype)};
}

Tensors Transformer::run_blocks(const Embedded& embedded, const BlockContext& context,
                                const std::vector<int64_t>& kept, Pass& pass) const {
  Tensors outputs;
  Tensor x = embedded.tokens;
  for (int64_t index = 0; outputs.size() < kept.size(); ++index) {
    const Block* block = blocks_.at(index);
    x = pass.blocks.run(*block, {x, embedded.modulation, embedded.text},
                        [block, context](const Tensors& inputs) {
                          return Tensors{block->forward(inputs[0], inputs[1], inputs[2], context).tokens};
                        })[0];
    if (index == kept[outputs.size()]) outputs.push_back(x);
  }
  return outputs;
}

Tensors Transformer::features(const Tensor& latents, const Condition& condition,
                              const std::vector<int64_t>& blocks, Pass& pass) const {
  return run_blocks(embed(latents, condition, pass), {latents.size(2), condition.text, pass}, blocks, pass);
}

Tensor Transformer::forward(const Tensor& latents, const Condition& condition, Pass& pass) const {
  const Embedded embedded = embed(latents, condition, pass);
  const Tensor x =
      run_blocks(embedded, {latents.size(2), condition.text, pass}, {architecture_.depth - 1}, pass)[0];
  const Tensors vectors = (embedded.time.unsqueeze(1) + table_.like(x)).chunk(2, 1);  // shift, scale
  const Tensor normed = modulated_layer_norm(x, vectors[0], vectors[1], kOutputEpsilon);
  return pass.adapters.apply(output_, normed).mT().reshape(latents.sizes());
}

}  // namespace calotype::sana
