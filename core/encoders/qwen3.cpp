#include "core/encoders/qwen3.h"

#include <charconv>

#include "core/base/text.h"
#include "core/formats/weights.h"

namespace calotype {
namespace {

constexpr std::string_view kQwen3Layers = "model.layers.";
constexpr LinearOptions kQwen3Linear = {.bias = false, .init = {Init::Kind::Normal, 0.02}};

}  // namespace

Qwen3Config Qwen3Config::read(const PublishedConfig& config, int64_t layers) {
  if (config.text("model_type") != "qwen3") config.refuse("model_type", "qwen3");
  config.choice("hidden_act", {"silu"});
  if (config.flag("use_sliding_window", false)) config.refuse("use_sliding_window", "false");
  config.size("num_hidden_layers", layers, 1024);
  Qwen3Config result = {DecoderSizes::read(config, /*usual_head_size=*/128)};
  result.layers = layers;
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

Tensor Qwen3Layer::attend(const Tensor& x, const CausalPositions& positions,
                          const ActiveAdapters& adapters) const {
  const auto heads = [&](const Linear& layer) {
    return adapters.apply(layer, x).unflatten(-1, {-1, head_size_}).transpose(1, 2);  // [B, H, T, d]
  };
  const Tensor query = positions.rotate(query_norm_.forward(heads(query_)));
  const Tensor key = positions.rotate(key_norm_.forward(heads(key_)));
  return adapters.apply(output_, positions.attend(query, key, heads(value_)));
}

Tensor Qwen3Layer::forward(const Tensor& x, const CausalPositions& positions,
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
  const CausalPositions positions(config_, is_text, pass);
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
