#pragma once

#include "core/families/grn/architecture.h"
#include "core/families/grn/digits.h"
#include "core/nn/attention.h"
#include "core/nn/block_runner.h"

// GRN's text network (Han et al., arXiv 2604.13030), under its checkpoints' names. It reads one sequence of L
// tokens of width W, in which each sample is a segment that attends only to itself.
namespace calotype::grn {

/// A picture's or a clip's tokens, then its prompt's, then one for its share of true digits. A given first
/// frame is simply one whose digits are all true.
struct Segment {
  Grid grid;
  int64_t text_tokens = 0;

  int64_t length() const { return grid.tokens() + text_tokens + 1; }
};

/// The rows and columns over which the rotary positions of a picture of this shape are spread.
Grid position_span(const Grid& grid);

/// What blocks need to know of a sequence and its pass.
class Sequence {
 public:
  Sequence(const std::vector<Segment>& segments, const TextArchitecture& architecture, const Pass& pass);

  /// All segments' visual tokens, then their text tokens, then their share tokens -> [L, W]
  Tensor arrange(const Tensor& visual, const Tensor& text, const Tensor& shares) const;
  /// [L, W] -> [N, W]
  Tensor visual_of(const Tensor& tokens) const { return tokens.index_select(0, visual_places_); }
  /// Between all tokens and those that fall to this rank.
  Tensor own_share(const Tensor& tokens) const;
  Tensor all_shares(const Tensor& own) const;
  /// query [own, H, d], key and value [own, H_kv, d], not yet turned -> [own, H, d]
  Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value) const;

  const RotaryTable& rotary() const { return rotary_; }

  at::ScalarType dtype;  ///< of the branches. Their sum stays fp32.
  ActiveAdapters adapters;

 private:
  Tensor mix(const Tensor& query, const Tensor& key, const Tensor& value) const;

  TokenSplit split_;
  Packing packing_;
  std::optional<Packing> prefixes_;  // if text attends only to text
  RotaryTable rotary_;
  Tensor sources_;  // [L]: where each token is among what arrange() joins
  Tensor visual_places_;
  Tensor text_places_;
};

class TextBlock : public Module {
 public:
  explicit TextBlock(const TextArchitecture& architecture);
  /// [L, W] -> [L, W]
  Tensor forward(const Tensor& tokens, const Sequence& sequence) const;

 private:
  Tensor attend(const Tensor& tokens, const Sequence& sequence) const;
  const Linear& add_layer(const char* name, int64_t inputs, int64_t outputs);

  int64_t head_size_;
  const RmsNorm& attention_norm_;
  const Linear& query_;
  const Linear& key_;
  const Linear& value_;
  const Linear& output_;
  const RmsNorm& query_norm_;
  const RmsNorm& key_norm_;
  const RmsNorm& mlp_norm_;
  const Linear& gate_;
  const Linear& expand_;
  const Linear& contract_;
};

class TextNetwork : public Module {
 public:
  explicit TextNetwork(TextArchitecture architecture);

  /// digits [N, D], the prompts' states end to end, shares [B] -> logits [N, 2, D]
  Tensor forward(const Tensor& digits, const Tensor& text, const Tensor& shares,
                 const std::vector<Segment>& segments, Pass& pass) const;
  /// -> [L, W], in fp32
  Tensor embed(const Tensor& digits, const Tensor& text, const Tensor& shares,
               const Sequence& sequence) const;

  const TextArchitecture& architecture() const { return architecture_; }
  const TextBlock& block(int64_t index) const { return *blocks_.at(index); }

 private:
  const Linear& add_layer(const char* name, int64_t inputs, int64_t outputs);

  TextArchitecture architecture_;
  const Linear& text_embedder_;
  const Linear& digit_embedder_;
  const ShareEmbedder& share_embedder_;
  std::vector<const TextBlock*> blocks_;
  const RmsNorm& final_norm_;
  const Linear& head_;
};

}  // namespace calotype::grn
