#pragma once

#include "core/families/sana/architecture.h"
#include "core/nn/block_runner.h"
#include "core/nn/convolution.h"
#include "core/nn/layers.h"

// The Sana transformer (Xie et al., arXiv 2410.10629), under diffusers' names. A batch has B pictures of N =
// h w tokens, each with T tokens of text. The stream, norms and modulations are fp32 whatever the pass, since
// a forward-mode derivative runs through them; the pass's dtype is that of the matrix products.
namespace calotype::sana {

/// A row of prompt states for each picture.
struct Text {
  Tensor states;   ///< [B, T, text_width]
  Tensor is_text;  ///< [B, T], false for padding; undefined if there is none

  /// From [T, text_width] for each, of any lengths.
  static Text padded(const Tensors& rows, at::Device device);
  /// Rows from `first` up to `end`.
  Text rows(int64_t first, int64_t end) const;
  /// These rows, so many times over.
  Text repeated(int64_t times) const;
};

using PromptReader = std::function<Text(const std::vector<std::string>& prompts, Pass& pass)>;

struct Condition {
  Tensor time;  ///< [B], as the network takes it
  Text text;
  Tensor guidance;  ///< [B], the scale itself. Only a student reads it.
};

/// What every block of one pass needs.
struct BlockContext {
  int64_t rows = 0;  ///< of the grid of tokens
  at::ScalarType dtype = at::kFloat;
  Tensor text_bias;  ///< [B, 1, 1, T], or undefined
  ActiveAdapters adapters;

  BlockContext(int64_t grid_rows, const Text& text, const Pass& pass);
};

class Attention : public Module {
 public:
  Attention(const Architecture& architecture, int64_t heads, bool reads_text);

  /// Linear attention among the tokens. [B, N, D] -> the same
  Tensor among(const Tensor& x, const BlockContext& context) const;
  /// Softmax attention from the tokens to the text, [B, T, D]. -> [B, N, D]
  Tensor across(const Tensor& x, const Tensor& text, const BlockContext& context) const;

 private:
  /// -> [B, L, H, d]
  Tensor project(const Linear& layer, const RmsNorm* norm, const Tensor& x,
                 const BlockContext& context) const;

  int64_t heads_;
  const Linear& query_;
  const Linear& key_;
  const Linear& value_;
  const Linear& output_;
  const RmsNorm* query_norm_ = nullptr;
  const RmsNorm* key_norm_ = nullptr;
};

class Block : public Module {
 public:
  struct Outputs {
    Tensor tokens;
    Tensor self_attention;  ///< these three are the branches, before their gates
    Tensor cross_attention;
    Tensor feed_forward;
  };

  explicit Block(const Architecture& architecture);
  /// tokens [B, N, D], modulation [B, 6 D], text [B, T, D]
  Outputs forward(const Tensor& tokens, const Tensor& modulation, const Tensor& text,
                  const BlockContext& context) const;

 private:
  double epsilon_;
  const Parameter& table_;
  const Attention& self_attention_;
  const Attention& cross_attention_;
  const GatedConvolution& feed_forward_;
};

/// Sinusoids of a number through two linear layers.
class ScalarEmbedder : public Module {
 public:
  ScalarEmbedder(int64_t width, Init output_init);
  /// [B] -> [B, D]
  Tensor forward(const Tensor& values, const ActiveAdapters& adapters) const;

 private:
  const Linear& input_;
  const Linear& output_;
};

class Transformer : public Module {
 public:
  /// What the blocks start from.
  struct Embedded {
    Tensor tokens;      ///< [B, N, D]
    Tensor time;        ///< [B, D]
    Tensor modulation;  ///< [B, 6 D]
    Tensor text;        ///< [B, T, D]
  };

  explicit Transformer(const Architecture& architecture);

  /// latents [B, C, h, w] -> the velocity, noise minus data, of the same shape and in fp32
  Tensor forward(const Tensor& latents, const Condition& condition, Pass& pass) const;
  /// The outputs of some blocks, whose indices must rise. Later blocks do not run. -> [B, N, D] each
  Tensors features(const Tensor& latents, const Condition& condition, const std::vector<int64_t>& blocks,
                   Pass& pass) const;
  Embedded embed(const Tensor& latents, const Condition& condition, const Pass& pass) const;
  /// [B] each -> [B, D]
  Tensor embed_time(const Tensor& time, const Tensor& guidance, const Pass& pass) const;

  const Architecture& architecture() const { return architecture_; }
  const Block& block(int64_t index) const { return *blocks_.at(index); }

 private:
  Tensors run_blocks(const Embedded& embedded, const BlockContext& context, const std::vector<int64_t>& kept,
                     Pass& pass) const;

  Architecture architecture_;
  const Parameter& table_;
  const PatchProjection& patches_;
  const ScalarEmbedder& time_;
  const ScalarEmbedder* guidance_ = nullptr;
  const Linear& modulation_;
  const Linear& text_in_;
  const Linear& text_out_;
  const RmsNorm& text_norm_;
  std::vector<const Block*> blocks_;
  const Linear& output_;
};

/// The start of the names of the time embedder's tensors, which differs between a teacher and a student.
std::string time_embedder_name(const Architecture& architecture);

}  // namespace calotype::sana
