#include "core/encoders/text_decoder.h"

#include <cmath>
#include <limits>

namespace calotype {
namespace {

double read_rotary_theta(const PublishedConfig& config) {
  if (config.has("rope_scaling")) config.refuse("rope_scaling", "null");
  const PublishedConfig newer = config.section("rope_parameters");
  newer.choice("rope_type", {"default"});
  return (newer.has("rope_theta") ? newer : config).positive("rope_theta", 1e12);
}

}  // namespace

DecoderSizes DecoderSizes::read(const PublishedConfig& config, int64_t usual_head_size) {
  constexpr int64_t kLargest = 1 << 24;
  if (config.flag("attention_bias", false)) config.refuse("attention_bias", "false");
  const int64_t heads = config.size("num_attention_heads", 1, 1024);
  const DecoderSizes sizes = {.vocabulary = config.size("vocab_size", 1, kLargest),
                              .width = config.size("hidden_size", 1, kLargest),
                              .hidden = config.size("intermediate_size", 1, kLargest),
                              .layers = config.size("num_hidden_layers", 1, 1024),
                              .query_heads = heads,
                              .key_heads = config.size("num_key_value_heads", 1, heads, heads),
                              .head_size = config.size("head_dim", 2, 4096, usual_head_size),
                              .theta = read_rotary_theta(config),
                              .epsilon = config.positive("rms_norm_eps", 1, 1e-6)};
  if (heads % sizes.key_heads != 0) config.refuse("num_key_value_heads", "a divisor of num_attention_heads");
  if (sizes.head_size % 2 != 0) config.refuse("head_dim", "even");
  return sizes;
}

CausalPositions::CausalPositions(const DecoderSizes& sizes, const Tensor& is_text, const Pass& pass) {
  const int64_t length = is_text.size(1);
  const Tensor frequencies =
      at::pow(sizes.theta, at::arange(0, sizes.head_size, 2, at::kFloat) / sizes.head_size).reciprocal();
  const Tensor angles = at::outer(at::arange(length, at::kFloat), frequencies).repeat({1, 2});
  cos_ = angles.cos().to(pass.device, pass.dtype);
  sin_ = angles.sin().to(pass.device, pass.dtype);
  visible_ =
      is_text.to(pass.device, at::kBool).view({-1, 1, 1, length}).expand({-1, 1, length, length}).tril();
}

Tensor CausalPositions::rotate(const Tensor& x) const {
  const Tensors halves = x.chunk(2, -1);
  return x * cos_ + at::cat({-halves[1], halves[0]}, -1) * sin_;
}

Tensor CausalPositions::attend(const Tensor& query, const Tensor& key, const Tensor& value,
                               const ScoreOptions& scores) const {
  const int64_t sharing = query.size(1) / key.size(1);
  const Tensor keys = key.repeat_interleave(sharing, 1);
  const Tensor values = value.repeat_interleave(sharing, 1);
  Tensor mixed;
  if (scores.cap) {
    const double scale = scores.scale.value_or(1 / std::sqrt(static_cast<double>(query.size(-1))));
    const Tensor capped = *scores.cap * at::tanh(query.matmul(keys.mT()) * (scale / *scores.cap));
    const Tensor shares =
        at::softmax(capped.masked_fill(~visible_, -std::numeric_limits<double>::infinity()), -1, at::kFloat);
    mixed = shares.to(values.scalar_type()).matmul(values);
  } else {
    mixed = at::scaled_dot_product_attention(query, keys, values, visible_, /*dropout_p=*/0,
                                             /*is_causal=*/false, scores.scale);
  }
  return mixed.transpose(1, 2).flatten(2);
}

}  // namespace calotype
