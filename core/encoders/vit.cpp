#include "core/encoders/vit.h"

#include <cmath>

#include "core/nn/attention.h"
#include "core/nn/block_runner.h"

namespace calotype {

VitBlock::VitBlock(const VitLayout& layout)
    : heads_(layout.heads),
      swiglu_(layout.swiglu),
      attention_norm_(add<LayerNorm>("norm1", layout.width, layout.epsilon)),
      attention_out_(add<Linear>(layout.attention_out, layout.width, layout.width)),
      mlp_norm_(add<LayerNorm>("norm2", layout.width, layout.epsilon)),
      mlp_in_(add<Linear>(layout.mlp_in, layout.width, layout.swiglu ? 2 * layout.hidden : layout.hidden)),
      mlp_out_(add<Linear>(layout.mlp_out, layout.hidden, layout.width)) {
  for (const std::string& name : layout.qkv) {
    qkv_.push_back(&add<Linear>(name, layout.width, 3 * layout.width / std::ssize(layout.qkv),
                                LinearOptions{.bias = layout.qkv_bias}));
  }
  for (const std::string& name : layout.layer_scales) {
    layer_scales_.push_back(&add_parameter(name, {layout.width}, Init::constant(1)));
  }
}

Tensor VitBlock::attend(const Tensor& x) const {
  Tensors qkv;
  for (const Linear* projection : qkv_) qkv.push_back(projection->forward(x));
  if (qkv.size() == 1) qkv = qkv[0].chunk(3, -1);
  for (Tensor& part : qkv) part = part.unflatten(-1, {heads_, -1}).transpose(1, 2);  // [B, H, L, d]
  return attention_out_.forward(attention(qkv[0], qkv[1], qkv[2]).transpose(1, 2).flatten(2));
}

Tensor VitBlock::feed_forward(const Tensor& x) const {
  const Tensor hidden = mlp_in_.forward(x);
  if (!swiglu_) return mlp_out_.forward(at::gelu(hidden));
  const Tensors halves = hidden.chunk(2, -1);
  return mlp_out_.forward(at::silu(halves[0]) * halves[1]);
}

Tensor VitBlock::add_branch(const Tensor& x, const Tensor& branch, size_t which) const {
  return layer_scales_.empty() ? x + branch : at::addcmul(x, branch, layer_scales_[which]->like(x));
}

Tensor VitBlock::forward(const Tensor& x) const {
  const Tensor attended = add_branch(x, attend(attention_norm_.forward(x)), 0);
  return add_branch(attended, feed_forward(mlp_norm_.forward(attended)), 1);
}

VitBlocks::VitBlocks(const VitLayout& layout) {
  for (int64_t i = 0; i < layout.depth; ++i)
    blocks_.push_back(&add_block<VitBlock>(std::to_string(i), layout));
}

Tensors VitBlocks::forward(Tensors batches) const {
  BlockRunner runner;
  for (const VitBlock* block : blocks_) {
    batches = runner.run(*block, batches, [block](Tensors tokens) {
      for (Tensor& batch : tokens) batch = block->forward(batch);
      return tokens;
    });
  }
  return batches;
}

Tensor with_learnt_tokens(const Tensor& learnt, const Tensor& patches) {
  return at::cat({learnt.to(patches.scalar_type()).expand({patches.size(0), -1, -1}), patches}, 1);
}

Tensor patches_of_batch(const Tensor& pictures, int64_t patch_size) {
  // The pictures are cut as one tall picture, which keeps each one's patches together and in order.
  return to_patches(pictures.transpose(0, 1).flatten(1, 2), patch_size).unflatten(0, {pictures.size(0), -1});
}

Tensor table_as_picture(const Tensor& table) {
  const int64_t side = std::llround(std::sqrt(table.size(0)));
  return table.to(at::kFloat).view({1, side, side, -1}).permute({0, 3, 1, 2});
}

Tensor picture_as_table(const Tensor& picture) {
  return picture[0].flatten(1).t();
}

}  // namespace calotype
