#pragma once

#include "core/nn/module.h"

// Layers on feature maps, [B, C, H, W]. Like all layers they compute in the dtype of their input.
namespace calotype {

struct ConvOptions {
  int64_t stride = 1;
  int64_t groups = 1;
  bool bias = true;
  bool padded = true;  ///< false leaves the padding to the caller
};

/// An odd, square kernel, padded with zeros so that a stride of 1 keeps the size.
class Conv2d : public Module {
 public:
  Conv2d(int64_t inputs, int64_t outputs, int64_t kernel, ConvOptions options = {});

  Tensor forward(const Tensor& x) const;
  /// The same on [B, H, W, C].
  Tensor forward_channels_last(const Tensor& x) const;

 private:
  ConvOptions options_;
  Parameter& weight_;
  Parameter* bias_;
};

/// Over channels, with weight and bias.
class ChannelNorm : public Module {
 public:
  enum class Kind {
    Rms,
    FrozenBatch,  ///< batch norm on its stored statistics
  };

  ChannelNorm(Kind kind, int64_t channels, double epsilon);

  Tensor forward(const Tensor& x) const;

 private:
  double epsilon_;
  Parameter& weight_;
  Parameter& bias_;
  Parameter* mean_ = nullptr;
  Parameter* variance_ = nullptr;
};

/// Over each group of channels and the whole map, with weight and bias.
class GroupNorm : public Module {
 public:
  GroupNorm(int64_t groups, int64_t channels, double epsilon);

  Tensor forward(const Tensor& x) const;

 private:
  int64_t groups_;
  double epsilon_;
  Parameter& weight_;
  Parameter& bias_;
};

/// Sana's feed-forward layer: a gated linear unit with a depthwise 3x3 convolution inside.
class GatedConvolution : public Module {
 public:
  GatedConvolution(int64_t width, int64_t hidden);

  Tensor forward(const Tensor& x) const;

 private:
  Conv2d& widen_;
  Conv2d& mix_;
  Conv2d& narrow_;
};

}  // namespace calotype
