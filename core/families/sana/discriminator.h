#pragma once

#include "core/nn/module.h"

// The heads that judge a frozen teacher's features (Sauer et al., arXiv 2403.12015), under the names of the
// authors' code. Features are [B, D, N], and convolutions run along the N tokens.
namespace calotype::sana {

enum class HeadMode {
  Judging,   ///< gradients pass through to the features only, and nothing changes
  Training,  ///< the weights get gradients, and each call takes a step of the power iteration
};

/// A convolution with circular padding, divided by its largest singular value.
class SpectralConvolution : public Module {
 public:
  SpectralConvolution(int64_t inputs, int64_t outputs, int64_t kernel);

  Tensor forward(const Tensor& x, HeadMode mode) const;
  /// Finds the singular vectors of a new layer, which starts without them.
  void settle() const;

 private:
  void iterate() const;

  const Parameter& weight_;
  const Parameter& bias_;
  const Parameter& left_;
  const Parameter& right_;
};

/// Batch norm within groups of at most 8 neighbouring samples, without running statistics.
class LocalBatchNorm : public Module {
 public:
  explicit LocalBatchNorm(int64_t channels);
  Tensor forward(const Tensor& x, HeadMode mode) const;

 private:
  const Parameter& weight_;
  const Parameter& bias_;
};

class Head : public Module {
 public:
  explicit Head(int64_t width);

  /// -> logits [B, N], fp32
  Tensor forward(const Tensor& features, HeadMode mode) const;
  void settle() const;

 private:
  const SpectralConvolution& pointwise_;
  const LocalBatchNorm& pointwise_norm_;
  const SpectralConvolution& wide_;
  const LocalBatchNorm& wide_norm_;
  const SpectralConvolution& logits_;
};

/// Its heads are no blocks, so they stay gathered: the power iteration then gives the same on every rank.
class Discriminator : public Module {
 public:
  Discriminator(int64_t width, int64_t heads);

  /// features [B, N, D] for each head -> their logits side by side, [B, heads * N]
  Tensor forward(const Tensors& features, HeadMode mode, at::ScalarType dtype) const;
  /// Must be called once the weights are in place. It leaves heads that have been trained as they are.
  void settle() const;
  const Head& head(int64_t index) const { return *heads_.at(index); }

 private:
  std::vector<const Head*> heads_;
};

}  // namespace calotype::sana
