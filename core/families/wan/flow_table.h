#pragma once

#include "core/families/wan/spec.h"
#include "core/nn/module.h"

namespace calotype::wan {

/// The flow-match scheduler of DiffSynth-Studio and MindSpeed-MM. At noise level s, latents are (1 - s) data
/// + s noise. Its columns are fp32, on the host, and without a flip the noisiest entry comes first.
class FlowTable {
 public:
  /// With `sampler_steps` it has that many entries, and no weights.
  explicit FlowTable(TableOptions options, std::optional<int64_t> sampler_steps = {});

  const Tensor& levels() const { return levels_; }
  const Tensor& timesteps() const { return timesteps_; }
  /// A bell over the timesteps, with a mean of 1.
  const Tensor& weights() const;

  /// The entries of `index_range` with a timestep in [low, high) of the scale.
  Tensor training_indices(double low = 0, double high = INFINITY) const;
  /// The levels, and then where a step from the last one ends.
  std::vector<double> path() const;

 private:
  TableOptions options_;
  Tensor levels_;
  Tensor timesteps_;
  Tensor weights_;
};

}  // namespace calotype::wan
