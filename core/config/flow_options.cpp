#include "core/config/flow_options.h"

namespace calotype {

void describe(Binder& binder, FlowOptions& method) {
  binder.field("noise_levels", method.noise_levels)
      .choices({"uniform", "logit_normal", "mode"})
      .help("For `flow`, how training noise levels are drawn.");
  binder.field("time_mean", method.time_mean)
      .label("Noise level mean")
      .between(-10, 10)
      .help(
          "With `logit_normal`, the mean of the noise level's logit. Higher spends more steps on noisier "
          "pictures.");
  binder.field("time_std", method.time_std)
      .label("Noise level spread")
      .between(0, 10)
      .help("With `logit_normal`, that logit's standard deviation.");
  binder.field("shift", method.shift)
      .between(0.01, 100)
      .help("For `flow`, multiplies the odds of the noise level. 1 changes nothing.");
  binder.field("weighting", method.weighting)
      .choices({"none", "sigma_sqrt", "cosmap"})
      .help("For `flow`, the weight of the loss at each noise level.");
}

}  // namespace calotype
