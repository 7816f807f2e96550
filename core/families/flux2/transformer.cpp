#include "core/families/flux2/transformer.h"

#include <array>

#include "core/base/text.h"
#include "core/nn/activations.h"
#include "core/nn/attention.h"

namespace calotype::flux2 {
namespace {

constexpr LinearOptions kNoBias = {.bias = false, .init = {Init::Kind::XavierUniform, 1}};
/// A new network starts as the identity in every block, and with an output of zero.
constexpr LinearOptions kStartsAtZero = {.bias = false, .init = {}};
constexpr double kTimeScale = 1000;

/// [B, L, H, d] each -> [B, L, D]
Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value, const RotaryTable& rotary) {
  return attention(rotary.rotate(query).transpose(1, 2), rotary.rotate(key).transpose(1, 2),
                   value.transpose(1, 2))
      .transpose(1, 2)
      .flatten(2);
}

}  // namespace

RotaryTable rotary_table(const Architecture& architecture, int64_t text_length,
                         const Tensor& picture_coordinates, at::Device device) {
  const Tensor text = at::zeros({text_length, kAxes}, at::kLong);
  text.select(1, kAxes - 1).copy_(at::arange(text_length));
  return {at::cat({text, picture_coordinates}), architecture.rotary_channels, architecture.theta, device,
          at::kDouble};
}

struct DoubleBlock::StreamNames {
  std::array<const char*, 3> qkv;
  const char* norms;
  const char* output;
  const char* feed_forward;
};

DoubleBlock::DoubleBlock(const Architecture& architecture)
    : heads_(architecture.heads), epsilon_(architecture.epsilon) {
  streams_.push_back(add_stream(
      {{"add_q_proj", "add_k_proj", "add_v_proj"}, "norm_added_", "to_add_out", "ff_context"}, architecture));
  streams_.push_back(add_stream({{"to_q", "to_k", "to_v"}, "norm_", "to_out.0", "ff"}, architecture));
}

DoubleBlock::Stream DoubleBlock::add_stream(const StreamNames& names, const Architecture& architecture) {
  const int64_t width = architecture.width();
  return {
      .query = add<Linear>(cat("attn.", names.qkv[0]), width, width, kNoBias),
      .key = add<Linear>(cat("attn.", names.qkv[1]), width, width, kNoBias),
      .value = add<Linear>(cat("attn.", names.qkv[2]), width, width, kNoBias),
      .query_norm = add<RmsNorm>(cat("attn.", names.norms, "q"), architecture.head_size, epsilon_),
      .key_norm = add<RmsNorm>(cat("attn.", names.norms, "k"), architecture.head_size, epsilon_),
      .output = add<Linear>(cat("attn.", names.output), width, width, kNoBias),
      .expand = add<Linear>(cat(names.feed_forward, ".linear_in"), width, 2 * architecture.hidden, kNoBias),
      .contract = add<Linear>(cat(names.feed_forward, ".linear_out"), architecture.hidden, width, kNoBias)};
}

Tensors DoubleBlock::forward(const Tensors& inputs, const BlockContext& context) const {
  const ActiveAdapters& adapters = context.adapters;
  // For each stream: shift, scale and gate, twice.
  const std::array<Tensors, 2> modulations = {inputs[2].chunk(6, -1), inputs[3].chunk(6, -1)};
  Tensors queries(2);
  Tensors keys(2);
  Tensors values(2);
  for (const size_t i : {0, 1}) {
    const Stream& stream = streams_[i];
    const Tensor normed = modulated_layer_norm(inputs[i], modulations[i][0], modulations[i][1], epsilon_);
    const auto heads = [&](const Linear& layer) {
      return adapters.apply(layer, normed).unflatten(-1, {heads_, -1});
    };
    queries[i] = stream.query_norm.forward(heads(stream.query));
    keys[i] = stream.key_norm.forward(heads(stream.key));
    values[i] = heads(stream.value);
  }
  Tensors outputs = attend(at::cat(queries, 1), at::cat(keys, 1), at::cat(values, 1), context.rotary)
                        .split_with_sizes({inputs[0].size(1), inputs[1].size(1)}, 1);
  for (const size_t i : {0, 1}) {
    const Stream& stream = streams_[i];
    const Tensors& modulation = modulations[i];
    const Tensor x = add_gated(inputs[i], modulation[2], adapters.apply(stream.output, outputs[i]));
    const Tensor wide =
        adapters.apply(stream.expand, modulated_layer_norm(x, modulation[3], modulation[4], epsilon_));
    outputs[i] =
        add_gated(x, modulation[5], adapters.apply(stream.contract, gated_halves(wide, GateHalf::First)));
  }
  return outputs;
}

SingleBlock::SingleBlock(const Architecture& architecture)
    : heads_(architecture.heads),
      epsilon_(architecture.epsilon),
      expand_(add<Linear>("attn.to_qkv_mlp_proj", architecture.width(),
                          3 * architecture.width() + 2 * architecture.hidden, kNoBias)),
      query_norm_(add<RmsNorm>("attn.norm_q", architecture.head_size, epsilon_)),
      key_norm_(add<RmsNorm>("attn.norm_k", architecture.head_size, epsilon_)),
      contract_(add<Linear>("attn.to_out", architecture.width() + architecture.hidden, architecture.width(),
                            kNoBias)) {}

Tensor SingleBlock::forward(const Tensor& tokens, const Tensor& modulation,
                            const BlockContext& context) const {
  const Tensors vectors = modulation.chunk(3, -1);  // shift, scale, gate
  const Tensor wide =
      context.adapters.apply(expand_, modulated_layer_norm(tokens, vectors[0], vectors[1], epsilon_));
  const int64_t width = tokens.size(-1);
  const Tensors branches = wide.split_with_sizes({3 * width, wide.size(-1) - 3 * width}, -1);
  const Tensors qkv = branches[0].unflatten(-1, {3, heads_, -1}).unbind(2);  // 3 x [B, L, H, d]
  const Tensor mixed = attend(query_norm_.forward(qkv[0]), key_norm_.forward(qkv[1]), qkv[2], context.rotary);
  return add_gated(
      tokens, vectors[2],
      context.adapters.apply(contract_, at::cat({mixed, gated_halves(branches[1], GateHalf::First)}, -1)));
}

Transformer::Transformer(Architecture architecture)
    : architecture_(std::move(architecture)),
      time_in_(add_linear("time_guidance_embed.timestep_embedder.linear_1", architecture_.time_features,
                          architecture_.width())),
      time_out_(add_linear("time_guidance_embed.timestep_embedder.linear_2", architecture_.width(),
                           architecture_.width())),
      text_modulation_(add<Linear>("double_stream_modulation_txt.linear", architecture_.width(),
                                   6 * architecture_.width(), kStartsAtZero)),
      picture_modulation_(add<Linear>("double_stream_modulation_img.linear", architecture_.width(),
                                      6 * architecture_.width(), kStartsAtZero)),
      single_modulation_(add<Linear>("single_stream_modulation.linear", architecture_.width(),
                                     3 * architecture_.width(), kStartsAtZero)),
      picture_embedder_(add_linear("x_embedder", architecture_.channels, architecture_.width())),
      text_embedder_(add_linear("context_embedder", architecture_.text_width, architecture_.width())),
      output_modulation_(
          add<Linear>("norm_out.linear", architecture_.width(), 2 * architecture_.width(), kStartsAtZero)),
      output_(add<Linear>("proj_out", architecture_.width(), architecture_.channels, kStartsAtZero)) {
  for (int64_t index = 0; index < architecture_.double_blocks; ++index)
    double_blocks_.push_back(&add_block<DoubleBlock>(cat("transformer_blocks.", index), architecture_));
  for (int64_t index = 0; index < architecture_.single_blocks; ++index)
    single_blocks_.push_back(
        &add_block<SingleBlock>(cat("single_transformer_blocks.", index), architecture_));
}

const Linear& Transformer::add_linear(std::string name, int64_t inputs, int64_t outputs) {
  return add<Linear>(std::move(name), inputs, outputs, kNoBias);
}

Tensor Transformer::embed_noise_levels(const Tensor& noise_levels, const Pass& pass) const {
  const Tensor features =
      sinusoidal_features(noise_levels.to(pass.device, at::kFloat) * kTimeScale, architecture_.time_features);
  return pass.adapters.apply(time_out_, at::silu(pass.adapters.apply(time_in_, features.to(pass.dtype))));
}

Tensor Transformer::forward(const Tensor& tokens, const Tensor& coordinates, const Tensor& text,
                            const Tensor& noise_levels, Pass& pass) const {
  const ActiveAdapters& adapters = pass.adapters;
  const int64_t text_length = text.size(1);
  const BlockContext context = {rotary_table(architecture_, text_length, coordinates, pass.device), adapters};
  const Tensor condition = at::silu(embed_noise_levels(noise_levels, pass)).unsqueeze(1);  // [B, 1, D]

  Tensors streams = {adapters.apply(text_embedder_, text.to(pass.device, pass.dtype)),
                     adapters.apply(picture_embedder_, tokens.to(pass.device, pass.dtype))};
  const Tensor for_text = adapters.apply(text_modulation_, condition);
  const Tensor for_pictures = adapters.apply(picture_modulation_, condition);
  for (const DoubleBlock* block : double_blocks_) {
    streams =
        pass.blocks.run(*block, {streams[0], streams[1], for_text, for_pictures},
                        [block, context](const Tensors& inputs) { return block->forward(inputs, context); });
  }

  Tensor joined = at::cat(streams, 1);
  const Tensor for_joined = adapters.apply(single_modulation_, condition);
  for (const SingleBlock* block : single_blocks_) {
    joined = pass.blocks.run(*block, {joined, for_joined}, [block, context](const Tensors& inputs) {
      return Tensors{block->forward(inputs[0], inputs[1], context)};
    })[0];
  }

  const Tensors last =
      adapters.apply(output_modulation_, condition).chunk(2, -1);  // here the scale comes first
  const Tensor normed =
      modulated_layer_norm(joined.slice(1, text_length), last[1], last[0], architecture_.epsilon);
  return adapters.apply(output_, normed).to(at::kFloat);
}

}  // namespace calotype::flux2
