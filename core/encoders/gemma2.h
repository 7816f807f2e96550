#pragma once

#include "core/encoders/text_decoder.h"
#include "core/nn/layers.h"

// The Gemma-2 language model (arXiv 2408.00118) as a text encoder, in the layout of transformers.
namespace calotype {

struct Gemma2Config : DecoderSizes {
  double score_scale = 0;
  std::optional<double> score_cap;
  int64_t window = 0;  ///< how far back every other layer sees. Longer texts are not supported.

  /// Throws InputError for what describes no such network.
  static Gemma2Config read(const PublishedConfig& config);
};

/// x / rms(x) * (1 + weight), in fp32.
class Gemma2Norm : public Module {
 public:
  explicit Gemma2Norm(const Gemma2Config& config);
  Tensor forward(const Tensor& x) const;

 private:
  double epsilon_;
  const Parameter& weight_;
};

class Gemma2Layer : public Module {
 public:
  explicit Gemma2Layer(const Gemma2Config& config);
  /// [B, T, width] -> the same
  Tensor forward(const Tensor& x, const CausalPositions& positions, const ScoreOptions& scores) const;

 private:
  int64_t head_size_;
  const Gemma2Norm& before_attention_;
  const Linear& query_;
  const Linear& key_;
  const Linear& value_;
  const Linear& output_;
  const Gemma2Norm& after_attention_;
  const Gemma2Norm& before_mlp_;
  const Linear& gate_;
  const Linear& expand_;
  const Linear& contract_;
  const Gemma2Norm& after_mlp_;
};

/// Without the output head.
class Gemma2 : public Module {
 public:
  explicit Gemma2(const Gemma2Config& config);

  const Gemma2Config& config() const { return config_; }
  const Gemma2Layer& layer(int64_t index) const { return *layers_.at(index); }

  /// ids [B, T] -> [B, T, width], in the dtype of the pass
  Tensor embed(const Tensor& ids, const Pass& pass) const;
  /// After the final norm. ids and is_text are [B, T], with any padding on the right. transformers leaves out
  /// the config's cap on attention scores, so `caps_scores` is usually false. -> [B, T, width]
  Tensor hidden_states(const Tensor& ids, const Tensor& is_text, bool caps_scores, Pass& pass) const;

 private:
  Gemma2Config config_;
  const Embedding& embedding_;
  std::vector<const Gemma2Layer*> layers_;
  const Gemma2Norm& norm_;
};

}  // namespace calotype
