#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/encoders/t5.h"
#include "core/formats/weights.h"
#include "core/nn/native_names.h"

namespace calotype {
namespace {

NativeLayers native_t5_layers(int64_t layers) {
  constexpr std::array<std::pair<const char*, const char*>, 10> kInBlock = {{
      {"norm1", "layer.0.layer_norm"},
      {"attn.q", "layer.0.SelfAttention.q"},
      {"attn.k", "layer.0.SelfAttention.k"},
      {"attn.v", "layer.0.SelfAttention.v"},
      {"attn.o", "layer.0.SelfAttention.o"},
      {"pos_embedding.embedding", kT5BiasTable},
      {"norm2", "layer.1.layer_norm"},
      {"ffn.gate.0", "layer.1.DenseReluDense.wi_0"},
      {"ffn.fc1", "layer.1.DenseReluDense.wi_1"},
      {"ffn.fc2", "layer.1.DenseReluDense.wo"},
  }};
  NativeLayers all = {{"token_embedding", {"shared"}}, {"norm", {"encoder.final_layer_norm"}}};
  for (int64_t index = 0; index < layers; ++index) {
    for (const auto& [native, ours] : kInBlock)
      all.push_back({cat("blocks.", index, ".", native), {cat("encoder.block.", index, ".", ours)}});
  }
  return all;
}

int64_t count_t5_layers(const StoredTensors& tensors, std::string_view prefix) {
  int64_t layers = 0;
  while (!tensors_under(tensors, cat(prefix, layers, ".")).empty()) ++layers;
  return layers;
}

StoredT5 from_native_t5(const StoredTensors& tensors, const fs::path& file) {
  const auto size = [&](const std::string& name, size_t axis) {
    const auto found = tensors.find(name);
    if (found == tensors.end() || found->second.shape.size() != 2 || found->second.shape[axis] < 1)
      throw InputError(cat(file.string(), " has no matrix ", name, ". Name the weights of a UMT5 encoder."));
    return found->second.shape[axis];
  };
  const int64_t heads = size("blocks.0.pos_embedding.embedding.weight", 1);
  const T5Config found = {.vocabulary = size("token_embedding.weight", 0),
                          .width = size("token_embedding.weight", 1),
                          .hidden = size("blocks.0.ffn.fc1.weight", 0),
                          .layers = count_t5_layers(tensors, "blocks."),
                          .heads = heads,
                          .head_size = size("blocks.0.attn.q.weight", 0) / heads,
                          .buckets = size("blocks.0.pos_embedding.embedding.weight", 0)};
  return {T5Config::read({found.to_config(), file.string()}),  // within the same limits
          from_native_names(tensors, native_t5_layers(found.layers))};
}

StoredT5 from_transformers_t5(StoredTensors tensors, const fs::path& path) {
  // The table of embeddings has two names, of which a file may hold either or both.
  if (auto twin = tensors.extract("encoder.embed_tokens.weight"))
    tensors.try_emplace("shared.weight", std::move(twin.mapped()));
  std::erase_if(tensors, [](const auto& tensor) {
    return tensor.first.starts_with("decoder.") || tensor.first == "lm_head.weight";
  });
  return {T5Config::read(PublishedConfig::beside(path)), std::move(tensors)};
}

}  // namespace

T5Config T5Config::read(const PublishedConfig& config) {
  constexpr int64_t kLargest = 1 << 24;
  const std::string type = config.text("model_type");
  if (type != "umt5" && type != "t5") config.refuse("model_type", "umt5 or t5");
  if (config.text("feed_forward_proj", type == "t5" ? "relu" : "gated-gelu") != "gated-gelu")
    config.refuse("feed_forward_proj", "gated-gelu, as in Flan-T5 and UMT5");
  config.choice("dense_act_fn", {"gelu_new", "gelu_pytorch_tanh"});
  const T5Config usual;
  const int64_t rows = config.size("relative_attention_num_buckets", 4, 256, usual.buckets);
  return {.vocabulary = config.size("vocab_size", 1, kLargest),
          .width = config.size("d_model", 1, kLargest),
          .hidden = config.size("d_ff", 1, kLargest),
          .layers = config.size("num_layers", 1, 1024),
          .heads = config.size("num_heads", 1, 1024),
          .head_size = config.size("d_kv", 1, 4096),
          .buckets = rows,
          .longest_distance =
              config.size("relative_attention_max_distance", rows / 4 + 1, kLargest, usual.longest_distance),
          .dropout = config.share("dropout_rate", T5Config().dropout),
          .epsilon = config.positive("layer_norm_epsilon", 1, usual.epsilon),
          .shares_position_bias = type == "t5"};
}

Json T5Config::to_config() const {
  return {{"architectures", Json::array({shares_position_bias ? "T5EncoderModel" : "UMT5EncoderModel"})},
          {"model_type", shares_position_bias ? "t5" : "umt5"},
          {"feed_forward_proj", "gated-gelu"},
          {"vocab_size", vocabulary},
          {"d_model", width},
          {"d_ff", hidden},
          {"num_layers", layers},
          {"num_heads", heads},
          {"d_kv", head_size},
          {"relative_attention_num_buckets", buckets},
          {"relative_attention_max_distance", longest_distance},
          {"dropout_rate", dropout},
          {"layer_norm_epsilon", epsilon}};
}

StoredT5 open_t5(const fs::path& path) {
  const StoredTensors tensors = read_weights(path);
  StoredT5 stored = tensors.contains("token_embedding.weight") ? from_native_t5(tensors, path)
                                                               : from_transformers_t5(tensors, path);
  T5Encoder described(stored.config);
  check_weights(described, stored.weights, path.string());
  return stored;
}

StoredTensors native_t5(const StoredTensors& weights) {
  const int64_t layers = count_t5_layers(weights, "encoder.block.");
  const auto table = [](int64_t layer) { return cat("encoder.block.", layer, ".", kT5BiasTable, ".weight"); };
  StoredTensors unshared = weights;
  for (int64_t layer = 1; layer < layers; ++layer) unshared.try_emplace(table(layer), weights.at(table(0)));
  NativeLayers backwards = native_t5_layers(layers);
  for (NativeLayer& layer : backwards) std::swap(layer.name, layer.parts.front());
  return from_native_names(unshared, backwards);
}

}  // namespace calotype
