#pragma once

#include <span>

#include "core/config/config.h"
#include "core/train/moments.h"
#include "core/train/state_files.h"

namespace calotype {

/// AdamW on LibTorch's fused kernel, which torch::optim does not use. Parameters without a gradient are left
/// alone.
class AdamW {
 public:
  AdamW(Module& module, OptimizerConfig config);

  /// A scalar on the device.
  Tensor gradient_norm() const;
  /// Clips the gradients, whose norm is given, and updates the parameters. The step's number decides how
  /// 8-bit moments round.
  void step(double rate, double gradient_norm, int64_t number = 0);
  void clear_gradients();

  /// By parameter name: "<name>.exp_avg", ".exp_avg_sq" and ".step". They are fp32 however the moments are
  /// kept.
  StateTensors state() const;
  /// The same as it is kept.
  Tensors resident() const;

 private:
  struct Slot {
    std::string name;
    Tensor weight;
    bool decays;
    std::shared_ptr<Moment> mean;
    std::shared_ptr<Moment> square_mean;
    Tensor updates;
  };

  void update(std::span<const Slot* const> slots, double rate, const std::optional<Tensor>& divisor,
              double dither);

  OptimizerConfig config_;
  std::vector<Slot> slots_;
};

}  // namespace calotype
