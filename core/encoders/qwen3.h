#pragma once

#include "core/encoders/text_decoder.h"
#include "core/nn/block_runner.h"
#include "core/nn/layers.h"
#include "core/nn/weights.h"

// The Qwen3 language model (Yang et al., arXiv 2505.09388) as a text encoder, in the layout of transformers.
namespace calotype {

struct Qwen3Config : DecoderSizes {
  /// Cut to its first `layers`. Throws InputError if it has fewer, or describes no such network.
  static Qwen3Config read(const PublishedConfig& config, int64_t layers);
};

class Qwen3Layer : public Module {
 public:
  explicit Qwen3Layer(const Qwen3Config& config);
  /// [B, T, width] -> the same
  Tensor forward(const Tensor& x, const CausalPositions& positions, const ActiveAdapters& adapters) const;

 private:
  Tensor attend(const Tensor& x, const CausalPositions& positions, const ActiveAdapters& adapters) const;

  int64_t head_size_;
  const RmsNorm& attention_norm_;
  const Linear& query_;
  const Linear& key_;
  const Linear& value_;
  const RmsNorm& query_norm_;
  const RmsNorm& key_norm_;
  const Linear& output_;
  const RmsNorm& mlp_norm_;
  const Linear& gate_;
  const Linear& expand_;
  const Linear& contract_;
};

/// The embeddings and the first layers, without the final norm and the head.
class Qwen3 : public Module {
 public:
  explicit Qwen3(const Qwen3Config& config);
  /// From a local folder, of which the later layers are never read. Throws InputError.
  static std::shared_ptr<Qwen3> load(const fs::path& path, int64_t layers, const Placement& placement);

  const Qwen3Config& config() const { return config_; }
  /// A checkpoint without the parts that this module leaves out.
  StoredTensors needed_of(StoredTensors checkpoint) const;

  /// The residual stream after each of `depths` layers, which must rise. ids and is_text are [B, T], with
  /// any padding on the right. -> [B, T, width] each, in the dtype of the pass
  Tensors hidden_states(const Tensor& ids, const Tensor& is_text, const std::vector<int64_t>& depths,
                        Pass& pass) const;

 private:
  Qwen3Config config_;
  const Embedding& embedding_;
  std::vector<const Qwen3Layer*> layers_;
};

}  // namespace calotype
