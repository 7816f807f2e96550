#pragma once

#include "core/config/config.h"
#include "core/nn/tensor_io.h"

namespace calotype {

/// AdamW on LibTorch's fused kernel, which torch::optim does not use. Parameters without a gradient are left
/// alone.
class AdamW {
 public:
  AdamW(Module& module, OptimizerConfig config);

  /// A scalar on the device.
  Tensor gradient_norm() const;
  /// Clips the gradients, whose norm is given, and updates the parameters.
  void step(double rate, double gradient_norm);
  void clear_gradients();

  /// The live tensors, by parameter name: "<name>.exp_avg", ".exp_avg_sq" and ".step".
  TensorMap state() const;

 private:
  struct Slot {
    std::string name;
    Tensor weight;
    bool decays;
    Tensor mean;
    Tensor square_mean;
    Tensor updates;
  };

  OptimizerConfig config_;
  std::vector<Slot> slots_;
};

}  // namespace calotype
