#pragma once

#include <functional>
#include <map>

#include "core/nn/convolution.h"

// The layers of Wan's causal autoencoders (arXiv 2503.20314), under diffusers' names. Each takes one chunk of
// a clip, [B, C, T, H, W]. The first chunk is the first frame alone.
namespace calotype::wan_ae {

/// One clip on its way through a network: what the layers remember from chunk to chunk.
class Stream {
 public:
  using Step = std::function<Tensor(const Tensor& chunk, Stream&)>;

  /// Hands `step` the first frame and then `frames` at a time, and joins its results in fp32. Each result but
  /// the first has `result_frames`.
  static Tensor map(const Tensor& clip, int64_t frames, int64_t result_frames, const Step& step);

  bool is_first() const { return is_first_; }
  /// `x` behind the frames that `layer` kept from earlier chunks. It keeps the last `kept` for the next.
  Tensor with_history(const Module& layer, const Tensor& x, int64_t kept);

 private:
  bool is_first_ = true;
  bool is_last_ = false;
  std::map<const Module*, Tensor> history_;
};

/// Sees a frame and those before it, with zeros before the clip and around the picture.
class CausalConv : public Module {
 public:
  CausalConv(int64_t inputs, int64_t outputs, int64_t frames = 3, int64_t side = 3);

  Tensor forward(const Tensor& x, Stream& stream) const;
  /// With nothing put before `window`. One that is shorter than the kernel meets the kernel's last slices.
  Tensor slide(const Tensor& window, int64_t frame_stride = 1) const;

 private:
  Parameter& weight_;
  Parameter& bias_;
};

/// x / |x| * sqrt(C) * gamma, over the channels of a map with `axes` further axes.
class Norm : public Module {
 public:
  explicit Norm(int64_t channels, size_t axes = 3);
  Tensor forward(const Tensor& x) const;

 private:
  Parameter& gamma_;
};

class ResBlock : public Module {
 public:
  ResBlock(int64_t inputs, int64_t outputs);
  Tensor forward(const Tensor& x, Stream& stream) const;

 private:
  const Norm& norm1_;
  const CausalConv& conv1_;
  const Norm& norm2_;
  const CausalConv& conv2_;
  const CausalConv* shortcut_;
};

/// One head over the cells of each frame, between two ResBlocks.
class Middle : public Module {
 public:
  explicit Middle(int64_t width);
  Tensor forward(const Tensor& x, Stream& stream) const;

 private:
  /// [B T, C, H, W]
  Tensor attend(const Tensor& frames) const;

  const ResBlock& before_;
  const Norm& norm_;
  const Conv2d& to_qkv_;
  const Conv2d& output_;
  const ResBlock& after_;
};

/// Halves the sides and, if `in_time`, the frames after the first.
class Down : public Module {
 public:
  Down(int64_t width, bool in_time);
  Tensor forward(const Tensor& x, Stream& stream) const;

 private:
  const Conv2d& in_space_;
  const CausalConv* in_time_;
};

/// Doubles the sides and, if `in_time`, the frames after the first.
class Up : public Module {
 public:
  Up(int64_t inputs, int64_t outputs, bool in_time);
  Tensor forward(const Tensor& x, Stream& stream) const;

 private:
  const Conv2d& in_space_;
  const CausalConv* in_time_;
};

}  // namespace calotype::wan_ae
