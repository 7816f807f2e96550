#pragma once

#include <span>

#include "core/train/moments.h"
#include "core/train/optimizer.h"

namespace calotype {

/// AdamW on LibTorch's fused kernel, which torch::optim does not use.
class AdamW : public Optimizer {
 public:
  AdamW(Module& module, OptimizerConfig settings);

  void step(double rate, double gradient_norm, int64_t number) override;
  /// By parameter name: "<name>.exp_avg", ".exp_avg_sq" and ".step". They are fp32 however the moments are
  /// kept.
  StateTensors state() const override;
  Tensors resident() const override;

 private:
  struct Slot : Trained {
    std::shared_ptr<Moment> mean;
    std::shared_ptr<Moment> square_mean;
    Tensor updates;
  };

  void update(std::span<const Slot* const> slots, double rate, const std::optional<Tensor>& divisor,
              double dither);

  std::vector<Slot> slots_;
};

}  // namespace calotype
