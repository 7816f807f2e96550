#pragma once

#include "core/config/config.h"
#include "core/train/state_files.h"

namespace calotype {

/// Updates a module's parameters from their gradients. Parameters without a gradient are left alone.
class Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer() = default;

  const std::string& name() const { return config_.name; }
  /// Of this rank's pieces. A scalar on the device.
  Tensor gradient_norm() const;
  void clear_gradients();

  /// Clips the gradients, whose norm is given, and updates the parameters. The step's number decides how
  /// 8-bit moments round. It may be collective, and may overwrite the gradients.
  virtual void step(double rate, double gradient_norm, int64_t number) = 0;
  /// By parameter name, with one suffix.
  virtual StateTensors state() const = 0;
  /// The same as it is kept.
  virtual Tensors resident() const = 0;

 protected:
  struct Trained {
    std::string name;
    Tensor weight;
    bool decays;
  };

  Optimizer(Module& module, OptimizerConfig config);

  const OptimizerConfig& config() const { return config_; }
  const std::vector<Trained>& parameters() const { return parameters_; }
  /// What gradients of that norm are to be divided by, if they are to be clipped.
  std::optional<double> clipping_divisor(double gradient_norm) const;

 private:
  OptimizerConfig config_;
  std::vector<Trained> parameters_;
};

/// The one that the config names, for this rank's pieces.
std::unique_ptr<Optimizer> make_optimizer(const Shards& shards, const OptimizerConfig& config);

}  // namespace calotype
