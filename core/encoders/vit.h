#pragma once

#include <string>
#include <vector>

#include "core/nn/layers.h"

namespace calotype {

/// A pre-norm vision transformer's sizes, and what one checkpoint format calls the parts of a block.
struct VitLayout {
  int64_t width = 0;
  int64_t depth = 0;
  int64_t heads = 0;
  int64_t hidden = 0;  ///< of the MLP
  double epsilon = 1e-6;
  bool qkv_bias = true;
  bool swiglu = false;  ///< rather than GELU

  std::vector<std::string> qkv;  ///< one fused projection, or three
  std::string attention_out;
  std::string mlp_in;
  std::string mlp_out;
  std::vector<std::string> layer_scales;  ///< none, or the attention's and the MLP's
};

class VitBlock : public Module {
 public:
  explicit VitBlock(const VitLayout& layout);

  /// [B, L, width] -> [B, L, width]
  Tensor forward(const Tensor& x) const;

 private:
  Tensor attend(const Tensor& x) const;
  Tensor feed_forward(const Tensor& x) const;
  Tensor add_branch(const Tensor& x, const Tensor& branch, size_t which) const;

  int64_t heads_;
  bool swiglu_;
  LayerNorm& attention_norm_;
  std::vector<const Linear*> qkv_;
  Linear& attention_out_;
  LayerNorm& mlp_norm_;
  Linear& mlp_in_;
  Linear& mlp_out_;
  std::vector<const Parameter*> layer_scales_;
};

/// The blocks, numbered from 0.
class VitBlocks : public Module {
 public:
  explicit VitBlocks(const VitLayout& layout);

  /// Each [B, L, width], with its own B and L. A block takes all of them in turn, so it is fetched only once.
  Tensors forward(Tensors batches) const;

 private:
  std::vector<const VitBlock*> blocks_;
};

/// learnt [R, width], patches [B, L, width] -> [B, R + L, width]
Tensor with_learnt_tokens(const Tensor& learnt, const Tensor& patches);
/// [B, C, h * p, w * p] -> [B, h * w, C, p, p], row-major.
Tensor patches_of_batch(const Tensor& pictures, int64_t patch_size);
/// A square table of positions [G * G, width] as the picture [1, width, G, G], in fp32, ready to be resized.
Tensor table_as_picture(const Tensor& table);
/// [1, width, h, w] -> [h * w, width]
Tensor picture_as_table(const Tensor& picture);

}  // namespace calotype
