#pragma once

#include "core/nn/module.h"

namespace calotype::grn {

/// The PatchGAN of Isola et al. (arXiv 1611.07004). It is only ever trained, so its batch norms keep no
/// running statistics.
class PatchDiscriminator : public Module {
 public:
  enum class Weights { Trained, Held };  ///< no gradient reaches those that are held

  explicit PatchDiscriminator(int64_t width);

  /// [n, 3, H, W] -> a logit for each patch, [n, 1, H / 8 - 2, W / 8 - 2], in fp32. Sides under 32 are
  /// padded.
  Tensor forward(const Tensor& pictures, Weights weights) const;

 private:
  struct Layer {
    const Parameter* kernel = nullptr;
    const Parameter* gain = nullptr;  ///< of its batch norm, if it has one
    const Parameter* bias = nullptr;
    int64_t stride = 1;
  };

  std::vector<Layer> layers_;
};

}  // namespace calotype::grn
