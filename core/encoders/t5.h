#pragma once

#include "core/formats/published_config.h"
#include "core/nn/block_runner.h"
#include "core/nn/layers.h"
#include "core/nn/weights.h"

// The encoders of T5 v1.1, which Flan-T5 has, and of UMT5 (Chung et al., arXiv 2304.09151), in the layout of
// transformers. The layers of the first share one table of position biases, and the second's have one each.
namespace calotype {

inline constexpr const char* kT5BiasTable = "layer.0.SelfAttention.relative_attention_bias";

struct T5Config {
  int64_t vocabulary = 0;
  int64_t width = 0;
  int64_t hidden = 0;  ///< of the feed-forward layers
  int64_t layers = 0;
  int64_t heads = 0;
  int64_t head_size = 0;  ///< not width / heads
  int64_t buckets = 32;
  int64_t longest_distance = 128;  ///< tokens further apart share the last bucket
  double dropout = 0.1;
  double epsilon = 1e-6;
  bool shares_position_bias = false;

  /// Throws InputError if it describes no such network.
  static T5Config read(const PublishedConfig& config);
  /// A config.json that transformers loads.
  Json to_config() const;

  /// The row of the bias table for each offset, key position - query position. Both are int64.
  Tensor buckets_of(const Tensor& offsets) const;

  bool operator==(const T5Config&) const = default;
};

/// Dropout whose masks, for each row, depend only on its seed, its length and the site. A value to capture.
struct T5Dropout {
  double rate = 0;
  std::vector<uint64_t> seeds;  ///< of the rows; none for no dropout
  std::vector<int64_t> lengths;

  /// x is [B, ...], and its `token_axes` run over the padded tokens.
  Tensor apply(const Tensor& x, std::string_view site, int64_t layer, at::IntArrayRef token_axes) const;
};

class T5Layer : public Module {
 public:
  /// What all layers need to know of a batch of T tokens a row.
  struct Batch {
    Tensor buckets;     ///< [T queries, T keys]
    Tensor is_padding;  ///< [B, T]
    T5Dropout dropout;
  };

  T5Layer(const T5Config& config, int64_t index);
  /// [B, T, width] -> the same. `shared_bias` is [T, T, heads], for a layer without a table of its own.
  Tensor forward(const Tensor& x, const Tensor& shared_bias, const Batch& batch,
                 const ActiveAdapters& adapters) const;

 private:
  Tensor attend(const Tensor& x, const Tensor& shared_bias, const Batch& batch,
                const ActiveAdapters& adapters) const;
  Tensor feed_forward(const Tensor& x, const Batch& batch, const ActiveAdapters& adapters) const;

  int64_t index_;
  int64_t head_size_;
  const RmsNorm& attention_norm_;
  const Linear& query_;
  const Linear& key_;
  const Linear& value_;
  const Linear& output_;
  const Embedding* position_bias_;
  const RmsNorm& mlp_norm_;
  const Linear& gate_;
  const Linear& expand_;
  const Linear& contract_;
};

class T5Encoder : public Module {
 public:
  explicit T5Encoder(const T5Config& config);

  const T5Config& config() const { return config_; }

  /// Rows of token ids -> [B, longest row, width] in the dtype of the pass, and zero after the end of a row.
  /// Dropout is on if each row has a seed. Throws InputError if an id is outside the vocabulary.
  Tensor forward(const std::vector<std::vector<int64_t>>& rows, Pass& pass,
                 const std::vector<uint64_t>& dropout_seeds = {}) const;

 private:
  T5Config config_;
  const Embedding& embedding_;
  const Embedding* shared_bias_ = nullptr;
  std::vector<const T5Layer*> layers_;
  const RmsNorm* final_norm_;
};

struct StoredT5 {
  T5Config config;
  StoredTensors weights;  ///< exactly those of a T5Encoder
};

/// A folder of transformers, or the single file of Wan's authors, whose sizes follow from its shapes. Throws
/// InputError.
StoredT5 open_t5(const fs::path& path);
/// A T5Encoder's weights under the names of that single file, where each layer gets a copy of a shared table.
StoredTensors native_t5(const StoredTensors& weights);

}  // namespace calotype
