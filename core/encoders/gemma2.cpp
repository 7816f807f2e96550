#include "core/encoders/gemma2.h"

#include <cmath>

#include "core/base/text.h"

namespace calotype {
namespace {

constexpr LinearOptions kGemma2Linear = {.bias = false, .init = {Init::Kind::Normal, 0.02}};

}  // namespace

Gemma2Config Gemma2Config::read(const PublishedConfig& config) {
  if (config.text("model_type") != "gemma2") config.refuse("model_type", "gemma2");
  config.choice("hidden_activation", {"gelu_pytorch_tanh"});
  Gemma2Config result = {DecoderSizes::read(config, /*usual_head_size=*/256)};
  result.score_scale = 1 / std::sqrt(config.positive("query_pre_attn_scalar", 1e6, 256));
  if (const char* key = "attn_logit_softcapping"; config.has(key))
    result.score_cap = config.positive(key, 1e6);
  result.window = config.size("sliding_window", 1, 1 << 24, 4096);
  return result;
}

Gemma2Norm::Gemma2Norm(const Gemma2Config& config)
    : epsilon_(config.epsilon), weight_(add_parameter("weight", {config.width})) {}

Tensor Gemma2Norm::forward(const Tensor& x) const {
  const Tensor wide = x.to(at::kFloat);
  return (at::rms_norm(wide, weight_.shape, {}, epsilon_) * (weight_.like(wide) + 1)).to(x.scalar_type());
}

Gemma2Layer::Gemma2Layer(const Gemma2Config& config)
    : head_size_(config.head_size),
      before_attention_(add<Gemma2Norm>("input_layernorm", config)),
      query_(add<Linear>("self_attn.q_proj", config.width, config.query_heads * head_size_, kGemma2Linear)),
      key_(add<Linear>("self_attn.k_proj", config.width, config.key_heads * head_size_, kGemma2Linear)),
      value_(add<Linear>("self_attn.v_proj", config.width, config.key_heads * head_size_, kGemma2Linear)),
      output_(add<Linear>("self_attn.o_proj", config.query_heads * head_size_, config.width, kGemma2Linear)),
      after_attention_(add<Gemma2Norm>("post_attention_layernorm", config)),
      before_mlp_(add<Gemma2Norm>("pre_feedforward_layernorm", config)),
      gate_(add<Linear>("mlp.gate_proj", config.width, config.hidden, kGemma2Linear)),
      expand_(add<Linear>("mlp.up_proj", config.width, config.hidden, kGemma2Linear)),
      contract_(add<Linear>("mlp.down_proj", config.hidden, config.width, kGemma2Linear)),
      after_mlp_(add<Gemma2Norm>("post_feedforward_layernorm", config)) {}

Tensor Gemma2Layer::forward(const Tensor& x, const CausalPositions& positions,
                            const ScoreOptions& scores) const {
  const Tensor normed = before_attention_.forward(x);
  const auto heads = [&](const Linear& layer) {
    return layer.forward(normed).unflatten(-1, {-1, head_size_}).transpose(1, 2);  // [B, H, T, d]
  };
  const Tensor mixed =
      positions.attend(positions.rotate(heads(query_)), positions.rotate(heads(key_)), heads(value_), scores);
  const Tensor y = x + after_attention_.forward(output_.forward(mixed));
  const Tensor u = before_mlp_.forward(y);
  return y + after_mlp_.forward(contract_.forward(at::gelu(gate_.forward(u), "tanh") * expand_.forward(u)));
}

Gemma2::Gemma2(const Gemma2Config& config)
    : config_(config),
      embedding_(add<Embedding>("embed_tokens", config.vocabulary, config.width, Init::normal(0.02))),
      norm_(add<Gemma2Norm>("norm", config)) {
  for (int64_t index = 0; index < config.layers; ++index)
    layers_.push_back(&add_block<Gemma2Layer>(cat("layers.", index), config));
}

Tensor Gemma2::embed(const Tensor& ids, const Pass& pass) const {
  return embedding_.forward(ids.to(pass.device)).to(pass.dtype) *
         std::sqrt(static_cast<double>(config_.width));
}

Tensor Gemma2::hidden_states(const Tensor& ids, const Tensor& is_text, bool caps_scores, Pass& pass) const {
  TORCH_CHECK(ids.size(1) <= config_.window, "the text is longer than Gemma's window");
  const CausalPositions positions(config_, is_text, pass);
  const ScoreOptions scores = {config_.score_scale, caps_scores ? config_.score_cap : std::nullopt};
  Tensor x = embed(ids, pass);
  for (const Gemma2Layer* layer : layers_) {
    x = pass.blocks.run(*layer, {x}, [layer, positions, scores](const Tensors& inputs) {
      return Tensors{layer->forward(inputs[0], positions, scores)};
    })[0];
  }
  return norm_.forward(x);
}

}  // namespace calotype
