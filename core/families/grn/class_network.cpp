#include "core/families/grn/class_network.h"

#include <cmath>

#include "core/base/text.h"
#include "core/nn/activations.h"
#include "core/nn/attention.h"

namespace calotype::grn {
namespace {

LinearOptions starting_at_zero() {
  return {.init = Init::constant(0)};
}

int64_t gated_width(const ClassArchitecture& architecture) {
  return 8 * architecture.hidden_size / 3;
}

/// [side^2, 2]: each token's row and column.
Tensor cell_coordinates(int64_t side) {
  return at::cartesian_prod({at::arange(side), at::arange(side)});
}

/// [1, T, W]: the sines and cosines of the column, and then of the row.
Tensor position_table(const Shape& shape) {
  const Tensor cells = cell_coordinates(std::lround(std::sqrt(shape[1])));
  const auto waves = [&](int64_t axis) {
    return sinusoidal_features(cells.select(1, axis), shape[2] / 2).roll(shape[2] / 4, 1);
  };
  return at::cat({waves(1), waves(0)}, 1).unsqueeze(0);
}

}  // namespace

ClassBlock::ClassBlock(const ClassArchitecture& architecture)
    : heads_(architecture.num_heads),
      attention_norm_(add<RmsNorm>("norm1", architecture.hidden_size, kNormEpsilon)),
      qkv_(add<Linear>("attn.qkv", architecture.hidden_size, 3 * architecture.hidden_size)),
      query_norm_(add<RmsNorm>("attn.q_norm", architecture.head_size(), kNormEpsilon)),
      key_norm_(add<RmsNorm>("attn.k_norm", architecture.head_size(), kNormEpsilon)),
      output_(add<Linear>("attn.proj", architecture.hidden_size, architecture.hidden_size)),
      mlp_norm_(add<RmsNorm>("norm2", architecture.hidden_size, kNormEpsilon)),
      expand_(add<Linear>("mlp.w12", architecture.hidden_size, 2 * gated_width(architecture))),
      contract_(add<Linear>("mlp.w3", gated_width(architecture), architecture.hidden_size)),
      modulation_(add<Linear>("adaLN_modulation.1", architecture.hidden_size, 6 * architecture.hidden_size,
                              starting_at_zero())) {}

Tensor ClassBlock::attend(const Tensor& tokens, const ClassContext& context) const {
  const Tensors qkv =
      context.adapters.apply(qkv_, tokens).unflatten(-1, {3, heads_, -1}).unbind(2);  // [B, T, H, d]
  const Tensor query = context.rotary.rotate(query_norm_.forward(qkv[0]));
  const Tensor key = context.rotary.rotate(key_norm_.forward(qkv[1]));
  const Tensor mixed = attention(query.transpose(1, 2), key.transpose(1, 2), qkv[2].transpose(1, 2));
  return context.adapters.apply(output_, mixed.transpose(1, 2).flatten(2));
}

Tensor ClassBlock::forward(const Tensor& tokens, const Tensor& condition, const ClassContext& context) const {
  const ActiveAdapters& adapters = context.adapters;
  // Shift, scale and gate, twice.
  const Tensors vectors =
      adapters.apply(modulation_, condition.to(context.dtype)).to(at::kFloat).chunk(6, -1);
  const Tensor mixed =
      attend(attention_norm_.modulated(tokens, vectors[0], vectors[1]).to(context.dtype), context);
  const Tensor x = add_gated(tokens, vectors[2], mixed.to(at::kFloat));
  const Tensor wide =
      adapters.apply(expand_, mlp_norm_.modulated(x, vectors[3], vectors[4]).to(context.dtype));
  return add_gated(x, vectors[5],
                   adapters.apply(contract_, gated_halves(wide, GateHalf::First)).to(at::kFloat));
}

ClassNetwork::ClassNetwork(ClassArchitecture architecture, int64_t side)
    : architecture_(std::move(architecture)),
      side_(side),
      positions_(add_buffer("net.pos_embed", {1, side * side, architecture_.hidden_size},
                            Init::computed(position_table))),
      context_positions_(add_parameter("net.in_context_posemb",
                                       {1, architecture_.in_context_len, architecture_.hidden_size},
                                       Init::normal(0.02))),
      share_embedder_(add<ShareEmbedder>("net.t_embedder", architecture_.hidden_size)),
      label_embedder_(add<Embedding>("net.y_embedder.embedding_table", architecture_.class_num + 1,
                                     architecture_.hidden_size, Init::normal(0.02))),
      narrowing_(
          add_parameter("net.x_embedder.proj1.weight",
                        {architecture_.bottleneck_dim, architecture_.values() * architecture_.digits, 1, 1},
                        Init::xavier())),
      widening_(add<PatchProjection>("net.x_embedder.proj2", architecture_.bottleneck_dim, 1,
                                     architecture_.hidden_size)),
      final_norm_(add<RmsNorm>("net.final_layer.norm_final", architecture_.hidden_size, kNormEpsilon)),
      final_modulation_(add<Linear>("net.final_layer.adaLN_modulation.1", architecture_.hidden_size,
                                    2 * architecture_.hidden_size, starting_at_zero())),
      head_(add<Linear>("net.final_layer.linear", architecture_.hidden_size,
                        architecture_.values() * architecture_.digits, starting_at_zero())) {
  for (int64_t index = 0; index < architecture_.depth; ++index)
    blocks_.push_back(&add_block<ClassBlock>(cat("net.blocks.", index), architecture_));
}

Tensor ClassNetwork::embed(const Tensor& digits) const {
  // Value k of digit j is channel k D + j.
  const Tensor one_hot =
      at::zeros({digits.size(0), architecture_.values(), digits.size(1)}, digits.options().dtype(at::kFloat))
          .scatter_(1, digits.unsqueeze(1), 1);
  const Tensor tokens = widening_.forward(affine(one_hot.flatten(1), narrowing_.like(one_hot).flatten(1)));
  return tokens.unflatten(0, {-1, side_ * side_}) + positions_.like(tokens);
}

std::shared_ptr<const ClassContext> ClassNetwork::context_for(int64_t context_tokens,
                                                              const Pass& pass) const {
  const Tensor coordinates = at::constant_pad_nd(cell_coordinates(side_), {0, 0, context_tokens, 0});
  return std::make_shared<const ClassContext>(ClassContext{
      RotaryTable(coordinates, Shape(2, architecture_.head_size() / 2), kRotaryBase, pass.device), pass.dtype,
      pass.adapters});
}

Tensor ClassNetwork::forward(const Tensor& digits, const Tensor& shares, const Tensor& labels,
                             Pass& pass) const {
  const Tensor classes = label_embedder_.forward(labels).to(at::kFloat).unsqueeze(1);  // [B, 1, W]
  const Tensor condition = at::silu(share_embedder_.forward(shares).unsqueeze(1) + classes);
  Tensor tokens = embed(digits);
  auto context = context_for(0, pass);
  for (int64_t index = 0; index < architecture_.depth; ++index) {
    if (index == architecture_.in_context_start) {
      tokens = at::cat({classes + context_positions_.like(classes), tokens}, 1);
      context = context_for(architecture_.in_context_len, pass);
    }
    const ClassBlock* block = blocks_[index];
    tokens = pass.blocks.run(*block, {tokens, condition}, [block, context](const Tensors& inputs) {
      return Tensors{block->forward(inputs[0], inputs[1], *context)};
    })[0];
  }
  const Tensors vectors = pass.adapters.apply(final_modulation_, condition).chunk(2, -1);
  const Tensor normed =
      final_norm_.modulated(tokens.slice(1, architecture_.in_context_len), vectors[0], vectors[1]);
  return pass.adapters.apply(head_, normed).view({digits.size(0), -1, digits.size(1)});
}

}  // namespace calotype::grn
