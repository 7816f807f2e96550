#pragma once

#include <vector>

#include "core/families/flux2/architecture.h"
#include "core/nn/block_runner.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"

// The FLUX.2-klein transformer, under diffusers' names. A batch has B rows of T text tokens and N picture
// tokens, of width D. No layer has a bias, and attention has no mask.
namespace calotype::flux2 {

/// What every block of one pass needs.
struct BlockContext {
  RotaryTable rotary;  ///< of the text's tokens, then the pictures'
  ActiveAdapters adapters;
};

/// picture_coordinates [N, kAxes], on the host
RotaryTable rotary_table(const Architecture& architecture, int64_t text_length,
                         const Tensor& picture_coordinates, at::Device device);

/// Text and pictures have their own weights, and meet in one attention.
class DoubleBlock : public Module {
 public:
  explicit DoubleBlock(const Architecture& architecture);
  /// text [B, T, D], pictures [B, N, D], and the modulation [B, 1, 6 D] of each -> text, pictures
  Tensors forward(const Tensors& inputs, const BlockContext& context) const;

 private:
  struct StreamNames;
  struct Stream {
    const Linear& query;
    const Linear& key;
    const Linear& value;
    const RmsNorm& query_norm;
    const RmsNorm& key_norm;
    const Linear& output;
    const Linear& expand;
    const Linear& contract;
  };

  Stream add_stream(const StreamNames& names, const Architecture& architecture);

  int64_t heads_;
  double epsilon_;
  std::vector<Stream> streams_;  // text, pictures
};

/// Attention and the feed-forward layer side by side, on text and pictures alike.
class SingleBlock : public Module {
 public:
  explicit SingleBlock(const Architecture& architecture);
  /// tokens [B, T + N, D], modulation [B, 1, 3 D] -> [B, T + N, D]
  Tensor forward(const Tensor& tokens, const Tensor& modulation, const BlockContext& context) const;

 private:
  int64_t heads_;
  double epsilon_;
  const Linear& expand_;
  const RmsNorm& query_norm_;
  const RmsNorm& key_norm_;
  const Linear& contract_;
};

class Transformer : public Module {
 public:
  explicit Transformer(Architecture architecture);

  /// tokens [B, N, channels] with coordinates [N, kAxes] on the host, text [B, T, text_width], noise levels
  /// [B] in [0, 1] -> the velocity, noise minus data, [B, N, channels], fp32
  Tensor forward(const Tensor& tokens, const Tensor& coordinates, const Tensor& text,
                 const Tensor& noise_levels, Pass& pass) const;
  /// [B] -> [B, D]
  Tensor embed_noise_levels(const Tensor& noise_levels, const Pass& pass) const;

  const Architecture& architecture() const { return architecture_; }
  const DoubleBlock& double_block(int64_t index) const { return *double_blocks_.at(index); }
  const SingleBlock& single_block(int64_t index) const { return *single_blocks_.at(index); }

 private:
  const Linear& add_linear(std::string name, int64_t inputs, int64_t outputs);

  Architecture architecture_;
  const Linear& time_in_;
  const Linear& time_out_;
  const Linear& text_modulation_;  // these three serve all blocks
  const Linear& picture_modulation_;
  const Linear& single_modulation_;
  const Linear& picture_embedder_;
  const Linear& text_embedder_;
  std::vector<const DoubleBlock*> double_blocks_;
  std::vector<const SingleBlock*> single_blocks_;
  const Linear& output_modulation_;
  const Linear& output_;
};

}  // namespace calotype::flux2
