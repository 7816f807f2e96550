#pragma once

#include "core/encoders/dc_ae_config.h"
#include "core/nn/convolution.h"
#include "core/nn/layers.h"

// The parts of DC-AE (Chen et al., arXiv 2410.10733). Each maps [B, C, H, W] to [B, C', H', W'].
namespace calotype::dc_ae {

inline constexpr double kEpsilon = 1e-5;

/// Averages runs of channels down to `channels`.
Tensor average_channels(const Tensor& x, int64_t channels);
/// Repeats each channel in place up to `channels`.
Tensor repeat_channels(const Tensor& x, int64_t channels);

class Block : public Module {
 public:
  virtual Tensor forward(const Tensor& x) const = 0;
};

class ResBlock : public Block {
 public:
  explicit ResBlock(const DcAeStageConfig& stage);
  Tensor forward(const Tensor& x) const override;

 private:
  bool relu_;
  Conv2d& first_;
  Conv2d& second_;
  ChannelNorm& norm_;
};

/// ReLU linear attention over the map and over blurred copies of its queries, keys and values. With its
/// residual.
class MultiscaleAttention : public Block {
 public:
  MultiscaleAttention(const DcAeStageConfig& stage, int64_t head_size);
  Tensor forward(const Tensor& x) const override;

 private:
  struct Scale {
    const Conv2d* spread;
    const Conv2d* mix;
  };

  int64_t head_size_;
  std::vector<const Linear*> projections_;
  std::vector<Scale> scales_;
  Linear& out_;
  ChannelNorm& norm_;
};

class VitBlock : public Block {
 public:
  VitBlock(const DcAeStageConfig& stage, int64_t head_size);
  Tensor forward(const Tensor& x) const override;

 private:
  MultiscaleAttention& attention_;
  GatedConvolution& feed_forward_;
  ChannelNorm& norm_;
};

struct Resampling {
  int64_t inputs = 0;
  int64_t outputs = 0;
  bool shuffles = true;
  bool shortcut = true;
};

/// Halves each side.
class Down : public Block {
 public:
  explicit Down(const Resampling& how);
  Tensor forward(const Tensor& x) const override;

 private:
  Resampling how_;
  Conv2d& conv_;
};

/// Doubles each side.
class Up : public Block {
 public:
  explicit Up(const Resampling& how);
  Tensor forward(const Tensor& x) const override;

 private:
  Resampling how_;
  Conv2d& conv_;
};

/// Blocks in a row, numbered from 0.
class Stage : public Block {
 public:
  template <class Kind, class... Arguments>
  void append(const Arguments&... arguments) {
    blocks_.push_back(&add<Kind>(std::to_string(blocks_.size()), arguments...));
  }
  void append_blocks(const DcAeStageConfig& stage, int64_t head_size);
  Tensor forward(const Tensor& x) const override;

 private:
  std::vector<const Block*> blocks_;
};

}  // namespace calotype::dc_ae
