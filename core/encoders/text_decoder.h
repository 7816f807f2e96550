#pragma once

#include "core/formats/published_config.h"
#include "core/nn/block_runner.h"

// What decoder-only language models in the layout of transformers have in common.
namespace calotype {

struct DecoderSizes {
  int64_t vocabulary = 0;
  int64_t width = 0;
  int64_t hidden = 0;  ///< of the feed-forward layers
  int64_t layers = 0;
  int64_t query_heads = 0;
  int64_t key_heads = 0;
  int64_t head_size = 0;  ///< not width / query_heads
  double theta = 0;
  double epsilon = 0;

  /// Throws InputError.
  static DecoderSizes read(const PublishedConfig& config, int64_t usual_head_size);
};

struct ScoreOptions {
  std::optional<double> scale;  ///< unset, d^(-1/2)
  std::optional<double> cap;    ///< c turns a score s into c tanh(s / c)
};

/// What all layers need to know of a batch of T tokens a row.
class CausalPositions {
 public:
  /// is_text [B, T], with any padding on the right
  CausalPositions(const DecoderSizes& sizes, const Tensor& is_text, const Pass& pass);

  /// Channel p turns with channel p + d / 2. [B, H, T, d] -> the same
  Tensor rotate(const Tensor& x) const;
  /// Each token sees the text up to itself. Neighbouring query heads share a head of `key` and `value`.
  /// [B, H, T, d] each -> [B, T, H d]
  Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value,
                const ScoreOptions& scores = {}) const;

 private:
  Tensor cos_;      // [T, d]
  Tensor sin_;      // [T, d]
  Tensor visible_;  // [B, 1, T, T]
};

}  // namespace calotype
