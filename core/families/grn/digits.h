#pragma once

#include "core/base/json.h"
#include "core/encoders/hbq.h"
#include "core/nn/embeddings.h"
#include "core/nn/layers.h"

// What both networks share. A token is one cell of a latent, in the order of frames, rows and columns. It has
// D digits of K values: digits are [N, D] in int64, and their logits [N, K, D] in fp32.
namespace calotype::grn {

inline constexpr double kNormEpsilon = 1e-6;
inline constexpr double kRotaryBase = 10000;

/// A picture's or a clip's size in tokens.
struct Grid {
  int64_t frames = 1;
  int64_t rows = 0;
  int64_t columns = 0;

  int64_t frame_tokens() const { return rows * columns; }
  int64_t tokens() const { return frames * frame_tokens(); }
};

/// Of a latent [C, h, w] or [C, f, h, w].
Grid grid_of(const Tensor& latent);
/// The same -> [N, C]
Tensor tokens_of(const Tensor& latent);

/// Between an autoencoder's latents and digits. Latents that were not made to be rounded are first squeezed
/// into (-1, 1) by tanh(z / 2).
class Codec {
 public:
  Codec(Hbq quantiser, const Json& autoencoder);

  /// K
  int64_t values() const { return quantiser_.digit_values(); }
  /// M, or 0 if the latents are squeezed first.
  int64_t plain_rounds() const { return is_bounded_ ? quantiser_.rounds : 0; }
  /// [N, C] -> [N, D]
  Tensor digits_of(const Tensor& tokens) const;
  /// [n, T, D] -> [n, C, T]
  Tensor latents_of(const Tensor& digits) const;

 private:
  Hbq quantiser_;
  bool is_bounded_;
};

/// Shares of true digits [B] -> [B, width], in fp32.
class ShareEmbedder : public Module {
 public:
  explicit ShareEmbedder(int64_t width);
  Tensor forward(const Tensor& shares) const;

 private:
  const Linear& first_;
  const Linear& second_;
};

}  // namespace calotype::grn
