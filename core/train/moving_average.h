#pragma once

#include "core/config/config.h"
#include "core/nn/tensor_io.h"

namespace calotype {

/// An exponential moving average of a module's weights. It starts as a copy of them.
class MovingAverage {
 public:
  MovingAverage(Module& module, EmaConfig config);

  void update();
  /// Trades places with the module's weights; a second call undoes it.
  void exchange();

  const TensorMap& weights() const { return averages_; }
  int64_t updates() const { return updates_; }
  void set_updates(int64_t updates) { updates_ = updates; }

 private:
  EmaConfig config_;
  std::vector<NamedParameter> parameters_;
  TensorMap averages_;
  int64_t updates_ = 0;
};

}  // namespace calotype
