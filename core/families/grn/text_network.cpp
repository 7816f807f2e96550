#include "core/families/grn/text_network.h"

#include <array>
#include <cmath>
#include <functional>

#include "core/base/text.h"
#include "core/nn/activations.h"

namespace calotype::grn {
namespace {

constexpr int64_t kShareTime = 512;
constexpr int64_t kFirstFrameTime = 600;
constexpr double kSpanArea = 225 * 75;
/// Height over width, cut to three decimals.
constexpr std::array kTemplates = {3.0,   2.5,  2.0,   1.777, 1.5, 1.333, 1.16, 1.0,
                                   0.862, 0.75, 0.666, 0.562, 0.5, 0.4,   0.333};

/// In fp32 and with ties to even, as the weights have learnt it.
int64_t spread_position(int64_t index, int64_t count, int64_t span) {
  const auto spacing = static_cast<float>(static_cast<double>(span) / static_cast<double>(count));
  return std::lrint(static_cast<float>(index) * spacing);
}

/// [L, 3]: time, row and column.
Tensor sequence_coordinates(const std::vector<Segment>& segments) {
  std::vector<int64_t> triples;
  for (const auto& [grid, text_tokens] : segments) {
    const Grid span = position_span(grid);
    for (int64_t token = 0; token < grid.tokens(); ++token) {
      triples.insert(triples.end(), {kFirstFrameTime + token / grid.frame_tokens(),
                                     spread_position(token / grid.columns % grid.rows, grid.rows, span.rows),
                                     spread_position(token % grid.columns, grid.columns, span.columns)});
    }
    for (int64_t token = 0; token < text_tokens; ++token) triples.insert(triples.end(), {token, 0, 0});
    triples.insert(triples.end(), {kShareTime, 0, 0});
  }
  return at::tensor(triples).view({-1, 3});
}

Shape channels_by_axis(int64_t head_size) {
  const int64_t third = head_size / 6 * 2;
  return {third, third, head_size - 2 * third};
}

template <class Length>
std::vector<int64_t> lengths_of(const std::vector<Segment>& segments, Length length) {
  std::vector<int64_t> lengths(segments.size());
  std::ranges::transform(segments, lengths.begin(), std::mem_fn(length));
  return lengths;
}

}  // namespace

Grid position_span(const Grid& grid) {
  const double shape = static_cast<double>(grid.rows) / static_cast<double>(grid.columns);
  const double ratio = std::ranges::min(kTemplates, {}, [&](double any) { return std::abs(any - shape); });
  const double width = std::sqrt(kSpanArea / ratio);
  return {1, static_cast<int64_t>(ratio * width), static_cast<int64_t>(width)};
}

Sequence::Sequence(const std::vector<Segment>& segments, const TextArchitecture& architecture,
                   const Pass& pass)
    : dtype(pass.dtype),
      adapters(pass.adapters),
      split_(pass.split),
      packing_(lengths_of(segments, &Segment::length), pass.device),
      rotary_(sequence_coordinates(segments), channels_by_axis(architecture.head_size()), kRotaryBase,
              pass.device) {
  if (architecture.is_prefix()) prefixes_.emplace(lengths_of(segments, &Segment::text_tokens), pass.device);
  std::vector<int64_t> visual;
  std::vector<int64_t> text;
  std::vector<int64_t> shares;
  int64_t place = 0;
  for (const Segment& segment : segments) {
    std::generate_n(std::back_inserter(visual), segment.grid.tokens(), [&] { return place++; });
    std::generate_n(std::back_inserter(text), segment.text_tokens, [&] { return place++; });
    shares.push_back(place++);
  }
  sources_ = at::cat({at::tensor(visual), at::tensor(text), at::tensor(shares)}).argsort().to(pass.device);
  visual_places_ = at::tensor(visual).to(pass.device);
  text_places_ = at::tensor(text).to(pass.device);
}

Tensor Sequence::arrange(const Tensor& visual, const Tensor& text, const Tensor& shares) const {
  return at::cat({visual, text, shares}).index_select(0, sources_);
}

Tensor Sequence::own_share(const Tensor& tokens) const {
  if (split_.count == 1) return tokens;
  const int64_t each = (tokens.size(0) + split_.count - 1) / split_.count;
  const Tensor places = at::arange(split_.index * each, (split_.index + 1) * each, sources_.options());
  return tokens.index_select(0, places.remainder(tokens.size(0)));  // all_shares drops the repeats
}

Tensor Sequence::all_shares(const Tensor& own) const {
  return split_.count == 1 ? own : split_.gather(own).flatten(0, 1).narrow(0, 0, sources_.size(0));
}

Tensor Sequence::mix(const Tensor& query, const Tensor& key, const Tensor& value) const {
  Tensor mixed = packed_attention(query, key, value, packing_);
  if (!prefixes_) return mixed;
  const auto text = [&](const Tensor& x) { return x.index_select(0, text_places_); };
  return mixed.index_copy(0, text_places_, packed_attention(text(query), text(key), text(value), *prefixes_));
}

Tensor Sequence::attend(const Tensor& query, const Tensor& key, const Tensor& value) const {
  const int64_t heads = query.size(1);
  const int64_t group = heads / key.size(1);  // of query heads with one key
  if (split_.count == 1) {
    const auto repeated = [&](const Tensor& x) { return group == 1 ? x : x.repeat_interleave(group, 1); };
    return mix(rotary_.rotate(query), repeated(rotary_.rotate(key)), repeated(value));
  }
  // Ranks trade their share of the tokens for a share of the heads, and back.
  const int64_t each = (heads + split_.count - 1) / split_.count;
  const Tensor own =
      at::arange(split_.index * each, (split_.index + 1) * each, sources_.options()).remainder(heads);
  const Tensors all =
      all_shares(at::cat({query, key, value}, 1)).split_with_sizes({heads, key.size(1), key.size(1)}, 1);
  const Tensor own_keys = own.floor_divide(group);
  const Tensor mixed =
      mix(rotary_.rotate(all[0].index_select(1, own)), rotary_.rotate(all[1].index_select(1, own_keys)),
          all[2].index_select(1, own_keys));
  return own_share(split_.gather(mixed).transpose(0, 1).flatten(1, 2).narrow(1, 0, heads));
}

const Linear& TextBlock::add_layer(const char* name, int64_t inputs, int64_t outputs) {
  return add<Linear>(name, inputs, outputs, LinearOptions{.bias = false, .init = Init::normal(0.02)});
}

TextBlock::TextBlock(const TextArchitecture& architecture)
    : head_size_(architecture.head_size()),
      attention_norm_(add<RmsNorm>("input_layernorm", architecture.embed_dim, kNormEpsilon)),
      query_(add_layer("attn.q_proj", architecture.embed_dim, architecture.embed_dim)),
      key_(add_layer("attn.k_proj", architecture.embed_dim, architecture.num_key_value_heads * head_size_)),
      value_(add_layer("attn.v_proj", architecture.embed_dim, architecture.num_key_value_heads * head_size_)),
      output_(add_layer("attn.o_proj", architecture.embed_dim, architecture.embed_dim)),
      query_norm_(add<RmsNorm>("attn.q_norm", head_size_, kNormEpsilon)),
      key_norm_(add<RmsNorm>("attn.k_norm", head_size_, kNormEpsilon)),
      mlp_norm_(add<RmsNorm>("post_attention_layernorm", architecture.embed_dim, kNormEpsilon)),
      gate_(add_layer("mlp.gate_proj", architecture.embed_dim, architecture.mlp_width)),
      expand_(add_layer("mlp.up_proj", architecture.embed_dim, architecture.mlp_width)),
      contract_(add_layer("mlp.down_proj", architecture.mlp_width, architecture.embed_dim)) {}

Tensor TextBlock::attend(const Tensor& tokens, const Sequence& sequence) const {
  const auto heads = [&](const Linear& layer) {
    return sequence.adapters.apply(layer, tokens).unflatten(-1, {-1, head_size_});
  };
  const Tensor query = query_norm_.forward(heads(query_));
  const Tensor key = key_norm_.forward(heads(key_));
  return sequence.adapters.apply(output_, sequence.attend(query, key, heads(value_)).flatten(1));
}

Tensor TextBlock::forward(const Tensor& tokens, const Sequence& sequence) const {
  const ActiveAdapters& adapters = sequence.adapters;
  const Tensor x = tokens + attend(attention_norm_.forward(tokens).to(sequence.dtype), sequence);
  const Tensor normed = mlp_norm_.forward(x).to(sequence.dtype);
  const Tensor gate = swish(adapters.apply(gate_, normed));
  return x + adapters.apply(contract_, gate * adapters.apply(expand_, normed));
}

const Linear& TextNetwork::add_layer(const char* name, int64_t inputs, int64_t outputs) {
  return add<Linear>(name, inputs, outputs, LinearOptions{.init = Init::normal(0.02)});
}

TextNetwork::TextNetwork(TextArchitecture architecture)
    : architecture_(std::move(architecture)),
      text_embedder_(add_layer("text_proj", architecture_.text_channels, architecture_.embed_dim)),
      digit_embedder_(add_layer("word_embed", 2 * architecture_.digits(), architecture_.embed_dim)),
      share_embedder_(add<ShareEmbedder>("pt_embedder", architecture_.embed_dim)),
      final_norm_(add<RmsNorm>("head.norm", architecture_.embed_dim, kNormEpsilon)),
      head_(add_layer("head.proj", architecture_.embed_dim, 2 * architecture_.digits())) {
  const int64_t chunk = architecture_.depth / architecture_.block_chunks;
  for (int64_t index = 0; index < architecture_.depth; ++index)
    blocks_.push_back(
        &add_block<TextBlock>(cat("block_chunks.", index / chunk, ".module.", index % chunk), architecture_));
}

Tensor TextNetwork::embed(const Tensor& digits, const Tensor& text, const Tensor& shares,
                          const Sequence& sequence) const {
  // Value k of digit j is channel 2 j + k, the other way round from the class network.
  const Tensor bits = digits.to(at::kFloat);
  const Tensor visual = sequence.adapters.apply(digit_embedder_, at::stack({1 - bits, bits}, 2).flatten(1));
  return sequence.arrange(visual, sequence.adapters.apply(text_embedder_, text.to(at::kFloat)),
                          share_embedder_.forward(shares));
}

Tensor TextNetwork::forward(const Tensor& digits, const Tensor& text, const Tensor& shares,
                            const std::vector<Segment>& segments, Pass& pass) const {
  const auto sequence = std::make_shared<const Sequence>(segments, architecture_, pass);
  Tensor tokens = sequence->own_share(embed(digits, text, shares, *sequence));
  for (const TextBlock* block : blocks_) {
    tokens = pass.blocks.run(*block, {tokens}, [block, sequence](const Tensors& inputs) {
      return Tensors{block->forward(inputs[0], *sequence)};
    })[0];
  }
  const Tensor normed = final_norm_.forward(sequence->visual_of(sequence->all_shares(tokens)));
  return pass.adapters.apply(head_, normed).unflatten(1, {-1, 2}).mT();
}

}  // namespace calotype::grn
