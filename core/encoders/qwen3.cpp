#include "core/encoders/qwen3.h"

#include <charconv>

#include "core/base/text.h"
#include "core/formats/weights.h"

namespace calotype {
namespace {

constexpr std::string_view kQwen3Layers = "model.layers.";
constexpr LinearOptions kQwen3Linear = {.bias = false, .init = {Init::Kind::Normal, 0.02}};

double read_qwen3_theta(const PublishedConfig& config) {
  if (config.has("rope_scaling")) config.refuse("rope_scaling", "null");
  const PublishedConfig newer = config.section("rope_parameters");
  newer.choice("rope_type", {"default"});
  return (newer.has("rope_theta") ? newer : config).positive("rope_theta", 1e12);
}

Qwen3Layer::Positions qwen3_positions(const Qwen3Config& config, const Tensor& is_text, const Pass& pass) {
  const int64_t length = is_text.size(1);
  const Tensor frequencies =
      at::pow(config.theta, at::arange(0, config.head_size, 2, at::kFloat) / config.head_size).reciprocal();
  const Tensor angles = at::outer(at::arange(length, at::kFloat), frequencies).repeat({1, 2});
  const Tensor keys = is_text.to(pass.device, at::kBool).view({-1, 1, 1, length});
  return {angles.cos().to(pass.device, pass.dtype), angles.sin().to(pass.device, pass.dtype),
          keys.expand({-1, 1, length, length}).tril()};
}

/// Channel p turns with channel p + d / 2. [B, H, T, d] -> the same
Tensor rotate_halves(const Tensor& x, const Qwen3Layer::Positions& positions) {
  const Tensors halves = x.chunk(2, -1);
  return x * positions.cos + at::cat({-halves[1], halves[0]}, -1) * positions.sin;
}

}  // namespace

Qwen3Config Qwen3Config::read(const PublishedConfig& config, int64_t layers) {
  constexpr int64_t kLargest = 1 << 24;
  if (config.text("model_type") != "qwen3") config.refuse("model_type", "qwen3");
  config.choice("hidden_act", {"silu"});
  for (const char* key : {"attention_bias", "use_sliding_window"}) {
    if (config.flag(key, false)) config.refuse(key, "false");
  }
  config.size("num_hidden_layers", layers, 1024);
  const int64_t heads = config.size("num_attention_heads", 1, 1024);
  const Qwen3Config result = {.vocabulary = config.size("vocab_size", 1, kLargest),
                              .width = config.size("hidden_size", 1, kLargest),
                              .hidden = config.size("intermediate_size", 1, kLargest),
                              .layers = layers,
                              .query_heads = heads,
                              .key_heads = config.size("num_key_value_heads", 1, heads, heads),
                              .head_size = config.size("head_dim", 2, 4096, 128),
                              .theta = read_qwen3_theta(config),
                              .epsilon = config.positive("rms_norm_eps", 1, 1e-6)};
  if (heads % result.key_heads != 0) config.refuse("num_key_value_heads", "a divisor of num_attention_heads");
  if (result.head_size % 2 != 0) config.refuse("head_dim", "even");
  return result;
}

Qwen3Layer::Qwen3Layer(const Qwen3Config& config)
    : head_size_(config.head_size),
      attention_norm_(add<RmsNorm>("input_layernorm", config.width, config.epsilon)),
      query_(add<Linear>("self_attn.q_proj", config.width, config.query_heads * head_size_, kQwen3Linear)),
      key_(add<Linear>("self_attn.k_proj", config.width, config.key_heads * head_size_, kQwen3Linear)),
      value_(add<Linear>("self_attn.v_proj", config.width, config.key_heads * head_size_, kQwen3Linear)),
      query_norm_(add<RmsNorm>("self_attn.q_norm", head_size_, config.epsilon)),
      key_norm_(add<RmsNorm>("self_attn.k_norm", head_size_, config.epsilon)),
      output_(add<Linear>("self_attn.o_proj", config.query_heads * head_size_, config.width, kQwen3Linear)),
      mlp_norm_(add<RmsNorm>("post_attention_layernorm", config.width, config.epsilon)),
      gate_(add<Linear>("mlp.gate_proj", config.width, config.hidden, kQwen3Linear)),
      expand_(add<Linear>("mlp.up_proj", config.width, config.hidden, kQwen3Linear)),
      contract_(add<Linear>("mlp.down_proj", config.hidden, config.width, kQwen3Linear)) {}

Tensor Qwen3Layer::attend(const Tensor& x, const Positions& positions, const ActiveAdapters& adapters) const {
  const auto heads = [&](const Linear& layer) {
    return adapters.apply(layer, x).unflatten(-1, {-1, head_size_}).transpose(1, 2);  // [B, H, T, d]
  };
  const Tensor query = rotate_halves(query_norm_.forward(heads(query_)), positions);
  const Tensor key = rotate_halves(key_norm_.forward(heads(key_)), positions);
  const int64_t sharing = query.size(1) / key.size(1);
  const Tensor mixed =
      at::scaled_dot_product_attention(query, key.repeat_interleave(sharing, 1),
                                       heads(value_).repeat_interleave(sharing, 1), positions.visible);
  return adapters.apply(output_, mixed.transpose(1, 2).flatten(2));
}

Tensor Qwen3Layer::forward(const Tensor& x, const Positions& positions,
                           const ActiveAdapters& adapters) const {
  const Tensor y = x + attend(attention_norm_.forward(x), positions, adapters);
  const Tensor normed = mlp_norm_.forward(y);
  return y +
         adapters.apply(contract_, at::silu(adapters.apply(gate_, normed)) * adapters.apply(expand_, normed));
}

Qwen3::Qwen3(const Qwen3Config& config)
    : config_(config),
      embedding_(add<Embedding>("model.embed_tokens", config.vocabulary, config.width, Init::normal(0.02))) {
  for (int64_t index = 0; index < config.layers; ++index)
    layers_.push_back(&add_block<Qwen3Layer>(cat(kQwen3Layers, index), config));
}

std::shared_ptr<Qwen3> Qwen3::load(const fs::path& path, int64_t layers, const Placement& placement) {
  auto model = std::make_shared<Qwen3>(Qwen3Config::read(PublishedConfig::beside(path), layers));
  load_weights(*model, model->needed_of(read_weights(path)), placement, path.string());
  return model;
}

StoredTensors Qwen3::needed_of(StoredTensors checkpoint) const {
  std::erase_if(checkpoint, [&](const auto& tensor) {
    const std::string& name = tensor.first;
    if (!name.starts_with(kQwen3Layers)) return name == "model.norm.weight" || name == "lm_head.weight";
    int64_t layer = 0;
    std::from_chars(name.data() + kQwen3Layers.size(), name.data() + name.size(), layer);
    return layer >= config_.layers;
  });
  return checkpoint;
}

Tensors Qwen3::hidden_states(const Tensor& ids, const Tensor& is_text, const std::vector<int64_t>& depths,
                             Pass& pass) const {
  const Qwen3Layer::Positions positions = qwen3_positions(config_, is_text, pass);
  Tensor x = embedding_.forward(ids.to(pass.device)).to(pass.dtype);
  Tensors states;
  int64_t done = 0;
  for (const int64_t depth : depths) {
    TORCH_CHECK(done <= depth && depth <= config_.layers, "depths must rise to at most ", config_.layers);
    for (; done < depth; ++done) {
      const Qwen3Layer* layer = layers_[done];
      x = pass.blocks.run(*layer, {x}, [layer, positions, adapters = pass.adapters](const Tensors& inputs) {
        return Tensors{layer->forward(inputs[0], positions, adapters)};
      })[0];
    }
    states.push_back(x);
  }
  return states;
}

}  // namespace calotype
