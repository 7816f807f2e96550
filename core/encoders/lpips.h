#pragma once

#include "core/nn/convolution.h"
#include "core/nn/weights.h"

namespace calotype {

/// The perceptual distance of Zhang et al. (arXiv 1801.03924), version 0.1, on VGG-16.
class Lpips : public Module {
 public:
  Lpips();

  /// The weights, from files that between them hold VGG-16's convolutions and the five linear layers: as the
  /// package `lpips` names them, or the first as torchvision does. Throws InputError.
  static StoredTensors open(const std::vector<fs::path>& files);

  /// Both [n, 3, H, W] in [-1, 1], with sides of at least 16. -> [n], in fp32
  Tensor distance(const Tensor& first, const Tensor& second) const;

 private:
  struct Stage {
    std::vector<const Conv2d*> convolutions;
    const Conv2d* weighting = nullptr;
  };

  /// Of each stage, with unit length along the channels.
  Tensors features(const Tensor& pictures) const;

  std::vector<Stage> stages_;
};

}  // namespace calotype
