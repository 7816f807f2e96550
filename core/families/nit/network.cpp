#include "core/families/nit/network.h"

#include <algorithm>
#include <span>

#include "core/base/text.h"
#include "core/nn/activations.h"

namespace calotype::nit {
namespace {

constexpr int64_t kTimeFeatures = 256;
constexpr double kTokenNormEpsilon = 1e-6;
constexpr double kHeadNormEpsilon = 1e-5;

std::vector<int64_t> token_counts(const std::vector<Grid>& grids) {
  std::vector<int64_t> counts(grids.size());
  std::ranges::transform(grids, counts.begin(), [](const Grid& grid) { return grid.rows * grid.columns; });
  return counts;
}

/// The first stands for all if they are alike.
std::span<const Grid> distinct_grids(const std::vector<Grid>& grids) {
  const bool are_alike = std::ranges::count(grids, grids[0]) == std::ssize(grids);
  return std::span(grids).first(are_alike ? 1 : grids.size());
}

/// [N, 2]. Tokens are row-major, yet the authors divide a token's number by the number of rows. That is
/// (column, row) for a square and no place in the picture otherwise, but it is what the published weights
/// have learnt.
Tensor coordinates(std::span<const Grid> grids, const Architecture& architecture) {
  const bool is_true_grid = architecture.positions == "grid";
  std::vector<int64_t> pairs;
  for (const Grid& grid : grids) {
    const int64_t period = is_true_grid ? grid.columns : grid.rows;
    for (int64_t token = 0; token < grid.rows * grid.columns; ++token)
      pairs.insert(pairs.end(), {token % period, token / period});
  }
  return at::tensor(pairs).view({-1, 2});
}

int64_t hidden_width(const Architecture& architecture) {
  return static_cast<int64_t>(static_cast<double>(architecture.hidden_size) * architecture.mlp_ratio);
}

}  // namespace

Layout::Layout(const std::vector<Grid>& grids, const Architecture& architecture, at::Device device)
    : packing(token_counts(grids), device),
      rotary(coordinates(distinct_grids(grids), architecture), Shape(2, architecture.head_size() / 2),
             architecture.theta, device) {}

Tensor Layout::rotate(const Tensor& x) const {
  return rotary.rotate(x.unflatten(0, {-1, rotary.turns().size(0)})).flatten(0, 1);
}

SiluStack::SiluStack(const std::vector<int64_t>& widths, Init init) {
  for (size_t layer = 0; layer + 1 < widths.size(); ++layer) {
    layers_.push_back(
        &add<Linear>(cat(2 * layer), widths[layer], widths[layer + 1], LinearOptions{.init = init}));
  }
}

Tensor SiluStack::forward(const Tensor& x, const ActiveAdapters& adapters) const {
  Tensor y = adapters.apply(*layers_.front(), x);
  for (size_t layer = 1; layer < layers_.size(); ++layer) y = adapters.apply(*layers_[layer], at::silu(y));
  return y;
}

Modulation::Modulation(int64_t width, int64_t vectors, int64_t rank) : vectors_(vectors) {
  if (rank > 0) layers_.push_back(&add<Linear>("1", width, rank));
  layers_.push_back(&add<Linear>(rank > 0 ? "2" : "1", rank > 0 ? rank : width, vectors * width,
                                 LinearOptions{.init = Init::constant(0)}));
}

Tensor Modulation::rows(const Tensor& condition, const Layout& layout) const {
  Tensor rows = condition;
  for (const Linear* layer : layers_) rows = layout.adapters.apply(*layer, rows);
  return rows;
}

Tensors Modulation::spread(const Tensor& rows, const Layout& layout) const {
  return layout.packing.for_groups(rows).chunk(vectors_, -1);
}

Attention::Attention(const Architecture& architecture)
    : heads_(architecture.num_heads),
      qkv_(add<Linear>("qkv", architecture.hidden_size, 3 * architecture.hidden_size)),
      output_(add<Linear>("proj", architecture.hidden_size, architecture.hidden_size)) {
  if (!architecture.qk_norm) return;
  query_norm_ = &add<LayerNorm>("q_norm", architecture.head_size(), kHeadNormEpsilon);
  key_norm_ = &add<LayerNorm>("k_norm", architecture.head_size(), kHeadNormEpsilon);
}

Tensor Attention::forward(const Tensor& tokens, const Layout& layout) const {
  const Tensors qkv =
      layout.adapters.apply(qkv_, tokens).unflatten(-1, {3, heads_, -1}).unbind(1);  // 3 x [N, H, d]
  const Tensor query = layout.rotate(query_norm_ != nullptr ? query_norm_->forward(qkv[0]) : qkv[0]);
  const Tensor key = layout.rotate(key_norm_ != nullptr ? key_norm_->forward(qkv[1]) : qkv[1]);
  return layout.adapters.apply(output_, packed_attention(query, key, qkv[2], layout.packing).flatten(1));
}

fused::Chain::Link Attention::forward(fused::Chain& chain, fused::Chain::Link tokens,
                                      const Layout& layout) const {
  const fused::Chain::Link qkv = qkv_.forward(chain, tokens);
  const Tensor& turns = layout.rotary.real_turns();
  const auto placed = [&](fused::Chain::Link x, const LayerNorm* norm) {
    return chain.rotate(norm != nullptr ? norm->forward(chain, x) : x, turns);
  };
  const fused::Chain::Link query = placed(qkv.part(0, 3), query_norm_);
  const fused::Chain::Link key = placed(qkv.part(1, 3), key_norm_);
  return output_.forward(chain, chain.attention(query, key, qkv.part(2, 3), heads_));
}

Block::Block(const Architecture& architecture)
    : attention_(add<Attention>("attn", architecture)),
      expand_(add<Linear>("mlp.fc1", architecture.hidden_size, hidden_width(architecture))),
      contract_(add<Linear>("mlp.fc2", hidden_width(architecture), architecture.hidden_size)),
      modulation_(add<Modulation>("adaLN_modulation", architecture.hidden_size, 6,
                                  architecture.use_adaln_lora ? architecture.adaln_lora_dim : 0)) {}

Tensor Block::attend(const Tensor& tokens, const Tensors& modulation, const Layout& layout) const {
  const Tensor normed =
      modulated_layer_norm(layout.packing.grouped(tokens), modulation[0], modulation[1], kTokenNormEpsilon);
  return attention_.forward(normed.flatten(0, 1), layout);
}

std::optional<Tensor> Block::chained(const Tensor& tokens, const Tensor& vectors,
                                     const Layout& layout) const {
  const int64_t length = layout.packing.lengths()[0];
  if (!layout.packing.is_uniform() || !layout.adapters.is_empty() || !fused::Chain::repays(tokens, length))
    return std::nullopt;
  fused::Chain chain(tokens, vectors);
  const fused::NormOptions norm = {.is_centred = true, .epsilon = kTokenNormEpsilon, .offset = 1};
  const fused::Chain::Link attended =
      attention_.forward(chain, chain.modulated_norm(chain.tokens(), norm), layout);
  const fused::Chain::Link x = chain.residual(chain.tokens(), attended);
  const fused::Chain::Link hidden = expand_.forward(chain, chain.modulated_norm(x, norm));
  chain.residual(x, contract_.forward(chain, chain.tanh_gelu(hidden)));
  return chain.result();
}

Tensor Block::forward(const Tensor& tokens, const Tensor& condition, const Layout& layout) const {
  const Packing& packing = layout.packing;
  const Tensor vectors = modulation_.rows(condition, layout);  // shift, scale and gate, twice
  if (const auto y = chained(tokens, vectors, layout)) return *y;
  const Tensors modulation = modulation_.spread(vectors, layout);
  const Tensor x =
      add_gated(packing.grouped(tokens), modulation[2], packing.grouped(attend(tokens, modulation, layout)));
  const Tensor normed = modulated_layer_norm(x, modulation[3], modulation[4], kTokenNormEpsilon);
  return add_gated(x, modulation[5],
                   layout.adapters.apply(contract_, tanh_gelu(layout.adapters.apply(expand_, normed))))
      .flatten(0, 1);
}

Network::Network(Architecture architecture)
    : architecture_(std::move(architecture)),
      patch_embedder_(add<PatchProjection>("x_embedder.proj", architecture_.in_channels,
                                           architecture_.patch_size, architecture_.hidden_size)),
      time_embedder_(add<SiluStack>(
          "t_embedder.mlp", Shape{kTimeFeatures, architecture_.hidden_size, architecture_.hidden_size},
          Init::normal(0.02))),
      label_embedder_(add<Embedding>("y_embedder.embedding_table",
                                     architecture_.num_classes + (architecture_.has_null_class() ? 1 : 0),
                                     architecture_.hidden_size, Init::normal(0.02))) {
  const Architecture& sizes = architecture_;
  for (int64_t index = 0; index < sizes.depth; ++index)
    blocks_.push_back(&add_block<Block>(cat("blocks.", index), sizes));
  output_ = &add<Linear>("final_layer.linear", sizes.hidden_size,
                         sizes.in_channels * sizes.patch_size * sizes.patch_size,
                         LinearOptions{.init = Init::constant(0)});
  output_modulation_ = &add<Modulation>("final_layer.adaLN_modulation", sizes.hidden_size, 2, 0);
  // Last, as when a teacher brings it: the gradient's norm is summed in the order of the parameters.
  if (sizes.z_dim > 0) add_projector(sizes.z_dim);
}

void Network::add_projector(int64_t teacher_width) {
  const int64_t hidden = architecture_.projector_dim;
  projector_ = &add<SiluStack>("projector", Shape{architecture_.hidden_size, hidden, hidden, teacher_width},
                               Init::xavier());
  architecture_.z_dim = teacher_width;
}

Tensor Network::embed_times(const Tensor& times, const ActiveAdapters& adapters) const {
  return time_embedder_.forward(sinusoidal_features(times, kTimeFeatures),
                                adapters);  // t is not multiplied by 1000
}

std::shared_ptr<const Layout> Network::layout_for(const std::vector<Grid>& grids, const Pass& pass) const {
  if (!last_layout_ || grids != last_grids_ || last_layout_->rotary.turns().device() != pass.device) {
    last_layout_.emplace(grids, architecture_, pass.device);
    last_grids_ = grids;
  }
  auto layout = std::make_shared<Layout>(*last_layout_);
  layout->adapters = pass.adapters;
  return layout;
}

Tensor Network::forward(const Tensor& patches, const Tensor& times, const Tensor& labels,
                        const std::vector<Grid>& grids, Pass& pass) const {
  const auto layout = layout_for(grids, pass);
  const Tensor condition = at::silu(
      (embed_times(times, pass.adapters) + label_embedder_.forward(labels)).to(pass.dtype));  // [B, D]
  Tensor tokens = embed_patches(patches.to(pass.dtype));                                      // [N, D]
  for (const Block* block : blocks_) {
    tokens = pass.blocks.run(*block, {tokens, condition}, [block, layout](const Tensors& inputs) {
      return Tensors{block->forward(inputs[0], inputs[1], *layout)};
    })[0];
  }
  const Tensors modulation = output_modulation_->forward(condition, *layout);
  const Tensor normed =
      modulated_layer_norm(layout->packing.grouped(tokens), modulation[0], modulation[1], kTokenNormEpsilon);
  return pass.adapters.apply(*output_, normed).view(patches.sizes()).to(at::kFloat);
}

}  // namespace calotype::nit
