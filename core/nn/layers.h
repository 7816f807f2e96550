#pragma once

#include "core/nn/chain.h"
#include "core/nn/module.h"

// Layers compute in the dtype of their input, whatever their weights are stored in. Mixed precision is then a
// matter of casting a network's inputs, with no autocast state for recomputation to restore.
namespace calotype {

/// x weight^T + bias, by the fastest means. The bias may be undefined.
Tensor affine(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

struct LinearOptions {
  bool bias = true;
  Init init = Init::xavier();
};

class Linear : public Module {
 public:
  Linear(int64_t inputs, int64_t outputs, LinearOptions options = {});

  /// [..., inputs] -> [..., outputs]
  Tensor forward(const Tensor& x) const;
  /// With a term added to the weight.
  Tensor forward(const Tensor& x, const fused::LowRank& update) const;
  fused::Chain::Link forward(fused::Chain& chain, fused::Chain::Link x) const;
  /// [outputs, inputs]
  Parameter& weight() const { return weight_; }

 private:
  Parameter& weight_;
  Parameter* bias_;
};

/// A convolution whose stride is its kernel, applied to patches that are already cut out.
class PatchProjection : public Module {
 public:
  PatchProjection(int64_t channels, int64_t patch_size, int64_t outputs);

  /// [N, C, p, p] -> [N, outputs]
  Tensor forward(const Tensor& patches) const;

 private:
  Parameter& weight_;
  Parameter& bias_;
};

/// Over the last axis, with weight and bias.
class LayerNorm : public Module {
 public:
  LayerNorm(int64_t width, double epsilon);

  Tensor forward(const Tensor& x) const;
  /// Of each head of its width.
  fused::Chain::Link forward(fused::Chain& chain, fused::Chain::Link x) const;

 private:
  double epsilon_;
  Parameter& weight_;
  Parameter& bias_;
};

/// x / rms(x) over the last axis, times a weight.
class RmsNorm : public Module {
 public:
  RmsNorm(int64_t width, double epsilon);

  Tensor forward(const Tensor& x) const;
  /// That times (1 + scale), plus shift. Both broadcast against x.
  Tensor modulated(const Tensor& x, const Tensor& shift, const Tensor& scale) const;

 private:
  double epsilon_;
  Parameter& weight_;
};

class Embedding : public Module {
 public:
  Embedding(int64_t rows, int64_t width, Init init);

  /// indices [...] on the table's device -> [..., width], in the table's dtype
  Tensor forward(const Tensor& indices) const;

 private:
  Parameter& weight_;
};

/// LN(x) * (1 + scale) + shift, where LN has no parameters. shift and scale broadcast against x.
Tensor modulated_layer_norm(const Tensor& x, const Tensor& shift, const Tensor& scale, double epsilon);

/// [C, H, W] or [n, C, H, W] -> [n * H/p * W/p, C, p, p], row-major.
Tensor to_patches(const Tensor& image, int64_t patch_size);
/// [n * rows * columns, C, p, p] -> [n, C, rows * p, columns * p]
Tensor from_patches(const Tensor& patches, int64_t rows, int64_t columns);

}  // namespace calotype
