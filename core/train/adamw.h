#pragma once

#include <span>

#include "core/nn/updates.h"
#include "core/train/moments.h"
#include "core/train/optimizer.h"

namespace calotype {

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

  static void update(std::span<const Slot* const> slots, const AdamRates& rates, double dither);

  std::vector<Slot> slots_;
};

}  // namespace calotype
