#pragma once

#include "core/families/grn/architecture.h"
#include "core/families/grn/digits.h"
#include "core/nn/block_runner.h"

// GRN's class network (Han et al., arXiv 2604.13030), under its checkpoints' names. B pictures have T tokens
// of width W each.
namespace calotype::grn {

struct ClassContext {
  RotaryTable rotary;
  at::ScalarType dtype;  ///< of the branches. Their sum stays fp32.
  ActiveAdapters adapters;
};

class ClassBlock : public Module {
 public:
  explicit ClassBlock(const ClassArchitecture& architecture);
  /// tokens [B, T, W], condition [B, 1, W] -> [B, T, W]
  Tensor forward(const Tensor& tokens, const Tensor& condition, const ClassContext& context) const;

 private:
  Tensor attend(const Tensor& tokens, const ClassContext& context) const;

  int64_t heads_;
  const RmsNorm& attention_norm_;
  const Linear& qkv_;
  const RmsNorm& query_norm_;
  const RmsNorm& key_norm_;
  const Linear& output_;
  const RmsNorm& mlp_norm_;
  const Linear& expand_;
  const Linear& contract_;
  const Linear& modulation_;
};

class ClassNetwork : public Module {
 public:
  /// Its pictures have `side` x `side` tokens.
  ClassNetwork(ClassArchitecture architecture, int64_t side);

  /// digits [B T, D], shares [B], labels [B] -> logits [B T, K, D]
  Tensor forward(const Tensor& digits, const Tensor& shares, const Tensor& labels, Pass& pass) const;

  const ClassArchitecture& architecture() const { return architecture_; }
  int64_t side() const { return side_; }
  const ClassBlock& block(int64_t index) const { return *blocks_.at(index); }

 private:
  Tensor embed(const Tensor& digits) const;
  std::shared_ptr<const ClassContext> context_for(int64_t context_tokens, const Pass& pass) const;

  ClassArchitecture architecture_;
  int64_t side_;
  const Parameter& positions_;
  const Parameter& context_positions_;
  const ShareEmbedder& share_embedder_;
  const Embedding& label_embedder_;
  const Parameter& narrowing_;
  const PatchProjection& widening_;
  std::vector<const ClassBlock*> blocks_;
  const RmsNorm& final_norm_;
  const Linear& final_modulation_;
  const Linear& head_;
};

}  // namespace calotype::grn
