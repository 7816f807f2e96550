#pragma once

#include <vector>

#include "core/nn/convolution.h"
#include "core/nn/layers.h"

// The halves of latent diffusion's autoencoder (Rombach et al., arXiv 2112.10752), under diffusers' names.
// Feature maps are [B, C, H, W].
namespace calotype::kl {

struct HalfConfig {
  int64_t inputs = 0;
  int64_t outputs = 0;
  std::vector<int64_t> widths;  ///< of the levels, from the pixels' resolution down
  int64_t blocks = 0;           ///< at each level
  int64_t groups = 0;           ///< of the norms
};

class ResBlock : public Module {
 public:
  ResBlock(int64_t inputs, int64_t outputs, int64_t groups);
  Tensor forward(const Tensor& x) const;

 private:
  const GroupNorm& norm1_;
  const Conv2d& conv1_;
  const GroupNorm& norm2_;
  const Conv2d& conv2_;
  const Conv2d* shortcut_;
};

/// One head over all cells, between two ResBlocks.
class Middle : public Module {
 public:
  Middle(int64_t width, int64_t groups);
  Tensor forward(const Tensor& x) const;

 private:
  const ResBlock& before_;
  const GroupNorm& norm_;
  const Linear& query_;
  const Linear& key_;
  const Linear& value_;
  const Linear& output_;
  const ResBlock& after_;
};

/// The ResBlocks of one resolution, and the step to the next.
class Level : public Module {
 public:
  enum class Step { None, Down, Up };

  Level(int64_t inputs, int64_t outputs, const HalfConfig& config, Step step);
  Tensor forward(Tensor x) const;

 private:
  std::vector<const ResBlock*> blocks_;
  const Conv2d* down_ = nullptr;
  const Conv2d* up_ = nullptr;
};

class Encoder : public Module {
 public:
  explicit Encoder(const HalfConfig& config);
  Tensor forward(const Tensor& pixels) const;

 private:
  const Conv2d& conv_in_;
  std::vector<const Level*> levels_;
  const Middle& middle_;
  const GroupNorm& norm_out_;
  const Conv2d& conv_out_;
};

class Decoder : public Module {
 public:
  explicit Decoder(const HalfConfig& config);
  Tensor forward(const Tensor& latents) const;

 private:
  const Conv2d& conv_in_;
  const Middle& middle_;
  std::vector<const Level*> levels_;
  const GroupNorm& norm_out_;
  const Conv2d& conv_out_;
};

}  // namespace calotype::kl
