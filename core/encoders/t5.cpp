#include "core/encoders/t5.h"

#include <ATen/CPUGeneratorImpl.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/base/text.h"

namespace calotype {
namespace {

constexpr LinearOptions kT5Linear = {.bias = false, .init = {Init::Kind::Normal, 0.02}};

/// [B, longest row], padded with zeros.
Tensor padded_t5_ids(const std::vector<std::vector<int64_t>>& rows, int64_t longest, int64_t vocabulary) {
  Tensor ids = at::zeros({std::ssize(rows), longest}, at::kLong);
  int64_t* place = ids.data_ptr<int64_t>();
  for (const std::vector<int64_t>& row : rows) {
    for (const int64_t id : row) {
      if (id >= 0 && id < vocabulary) continue;
      throw InputError(cat("The text encoder knows ", format_count(vocabulary),
                           " tokens, but a prompt has the id ", id,
                           ". Check that the tokenizer and the text encoder belong together."));
    }
    std::ranges::copy(row, place);
    place += longest;
  }
  return ids;
}

}  // namespace

Tensor T5Config::buckets_of(const Tensor& offsets) const {
  // Half the table is for each direction. Of that, half is for exact distances and half for their logarithms.
  const int64_t half = buckets / 2;
  const int64_t exact = half / 2;
  const Tensor distance = offsets.abs();
  const Tensor share = at::log(distance.clamp_min(exact).to(at::kFloat) / exact) /
                       std::log(static_cast<double>(longest_distance) / static_cast<double>(exact));
  const Tensor coarse = ((share * (half - exact)).to(at::kLong) + exact).clamp_max(half - 1);
  return at::where(distance < exact, distance, coarse) + (offsets > 0).to(at::kLong) * half;
}

Tensor T5Dropout::apply(const Tensor& x, std::string_view site, int64_t layer,
                        at::IntArrayRef token_axes) const {
  if (seeds.empty() || rate == 0) return x;
  const Tensor kept = at::zeros(x.sizes(), at::kBool);
  for (int64_t row = 0; row < std::ssize(seeds); ++row) {
    Tensor own = kept.narrow(0, row, 1);
    for (const int64_t axis : token_axes) own = own.narrow(axis, 0, lengths[row]);
    const uint64_t seed = RandomStream(static_cast<int64_t>(seeds[row]), site, layer).next();
    own.copy_(at::rand(own.sizes(), at::detail::createCPUGenerator(seed), at::kFloat) >= rate);
  }
  return x * kept.to(x.device()) / (1 - rate);
}

T5Layer::T5Layer(const T5Config& config, int64_t index)
    : index_(index),
      head_size_(config.head_size),
      attention_norm_(add<RmsNorm>("layer.0.layer_norm", config.width, config.epsilon)),
      query_(add<Linear>("layer.0.SelfAttention.q", config.width, config.heads * head_size_, kT5Linear)),
      key_(add<Linear>("layer.0.SelfAttention.k", config.width, config.heads * head_size_, kT5Linear)),
      value_(add<Linear>("layer.0.SelfAttention.v", config.width, config.heads * head_size_, kT5Linear)),
      output_(add<Linear>("layer.0.SelfAttention.o", config.heads * head_size_, config.width, kT5Linear)),
      position_bias_(config.shares_position_bias
                         ? nullptr
                         : &add<Embedding>(kT5BiasTable, config.buckets, config.heads, Init::normal(0.02))),
      mlp_norm_(add<RmsNorm>("layer.1.layer_norm", config.width, config.epsilon)),
      gate_(add<Linear>("layer.1.DenseReluDense.wi_0", config.width, config.hidden, kT5Linear)),
      expand_(add<Linear>("layer.1.DenseReluDense.wi_1", config.width, config.hidden, kT5Linear)),
      contract_(add<Linear>("layer.1.DenseReluDense.wo", config.hidden, config.width, kT5Linear)) {}

Tensor T5Layer::attend(const Tensor& x, const Tensor& shared_bias, const Batch& batch,
                       const ActiveAdapters& adapters) const {
  const auto heads = [&](const Linear& layer) {
    return adapters.apply(layer, x).unflatten(-1, {-1, head_size_}).transpose(1, 2);  // [B, H, T, d]
  };
  // Spelt out, since a fused kernel would draw its own dropout. T5 does not divide the scores by sqrt(d).
  const Tensor by_pair = position_bias_ != nullptr ? position_bias_->forward(batch.buckets) : shared_bias;
  const Tensor bias = by_pair.permute({2, 0, 1}).to(at::kFloat);  // [H, T, T]
  const Tensor scores = at::matmul(heads(query_), heads(key_).transpose(2, 3)).to(at::kFloat) + bias;
  const Tensor hidden_keys = batch.is_padding.unsqueeze(1).unsqueeze(1);
  const Tensor shares =
      scores.masked_fill(hidden_keys, std::numeric_limits<float>::lowest()).softmax(-1).to(x.scalar_type());
  const Tensor mixed = at::matmul(batch.dropout.apply(shares, "shares", index_, {2, 3}), heads(value_));
  return adapters.apply(output_, mixed.transpose(1, 2).flatten(2));
}

Tensor T5Layer::feed_forward(const Tensor& x, const Batch& batch, const ActiveAdapters& adapters) const {
  const Tensor gated = at::gelu(adapters.apply(gate_, x), "tanh") * adapters.apply(expand_, x);
  return adapters.apply(contract_, batch.dropout.apply(gated, "gated", index_, {1}));
}

Tensor T5Layer::forward(const Tensor& x, const Tensor& shared_bias, const Batch& batch,
                        const ActiveAdapters& adapters) const {
  const Tensor y = x + batch.dropout.apply(attend(attention_norm_.forward(x), shared_bias, batch, adapters),
                                           "attention", index_, {1});
  return y + batch.dropout.apply(feed_forward(mlp_norm_.forward(y), batch, adapters), "feed_forward", index_,
                                 {1});
}

T5Encoder::T5Encoder(const T5Config& config)
    : config_(config),
      embedding_(add<Embedding>("shared", config.vocabulary, config.width, Init::normal(1))) {
  // It is stored with the first layer, but must outlast that block.
  if (config.shares_position_bias)
    shared_bias_ = &add<Embedding>(cat("encoder.block.0.", kT5BiasTable), config.buckets, config.heads,
                                   Init::normal(0.02));
  for (int64_t index = 0; index < config.layers; ++index)
    layers_.push_back(&add_block<T5Layer>(cat("encoder.block.", index), config, index));
  final_norm_ = &add<RmsNorm>("encoder.final_layer_norm", config.width, config.epsilon);
}

Tensor T5Encoder::forward(const std::vector<std::vector<int64_t>>& rows, Pass& pass,
                          const std::vector<uint64_t>& dropout_seeds) const {
  TORCH_CHECK(!rows.empty(), "there must be a row to encode");
  TORCH_CHECK(dropout_seeds.empty() || dropout_seeds.size() == rows.size(),
              "dropout needs one seed for each row");
  std::vector<int64_t> lengths(rows.size());
  std::ranges::transform(rows, lengths.begin(), std::ranges::ssize);
  const int64_t longest = std::ranges::max(lengths);
  const Tensor ids = padded_t5_ids(rows, longest, config_.vocabulary);
  const Tensor places = at::arange(longest, at::kLong);
  const T5Layer::Batch batch = {
      .buckets = config_.buckets_of(places - places.unsqueeze(1)).to(pass.device),
      .is_padding = (places >= at::tensor(lengths, at::kLong).unsqueeze(1)).to(pass.device),
      .dropout = {.rate = config_.dropout, .seeds = dropout_seeds, .lengths = lengths}};

  Tensor x = batch.dropout.apply(embedding_.forward(ids.to(pass.device)).to(pass.dtype), "embedding", 0, {1});
  const Tensor bias = shared_bias_ != nullptr ? shared_bias_->forward(batch.buckets) : Tensor();
  for (const T5Layer* layer : layers_) {
    x = pass.blocks.run(*layer, bias.defined() ? Tensors{x, bias} : Tensors{x},
                        [layer, batch, adapters = pass.adapters](const Tensors& inputs) {
                          return Tensors{layer->forward(inputs[0], inputs.size() > 1 ? inputs[1] : Tensor(),
                                                        batch, adapters)};
                        })[0];
  }
  return batch.dropout.apply(final_norm_->forward(x), "output", 0, {1})
      .masked_fill(batch.is_padding.unsqueeze(2), 0);
}

}  // namespace calotype
