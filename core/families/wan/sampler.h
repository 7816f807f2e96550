#pragma once

#include "core/families/wan/spec.h"
#include "core/nn/module.h"

namespace calotype::wan {

/// The noise levels that a sampler passes through.
struct NoiseGrid {
  std::vector<double> levels;     ///< one more than there are steps
  std::vector<double> timesteps;  ///< what the network is told at each step, from 0 to 1000
};

/// `solver` is one of SamplerOptions'.
NoiseGrid noise_grid(const std::string& solver, int64_t steps, double shift);

/// Takes a grid's steps in turn, in fp32: by Euler's method, or by UniPC (Zhao et al., arXiv 2302.04867) of
/// order 2 with B(h) = e^h - 1.
class Solver {
 public:
  Solver(const std::string& name, std::vector<double> levels);

  /// The next state, from the one that the network saw and its velocity.
  Tensor advance(const Tensor& state, const Tensor& velocity);

 private:
  /// ln(signal / noise)
  double log_ratio(size_t step) const;
  /// From `state` at one step to the next, along a straight line towards `clean`.
  Tensor carry(size_t from, const Tensor& state, const Tensor& clean) const;
  Tensor corrected(const Tensor& estimate) const;

  bool is_euler_;
  std::vector<double> levels_;
  size_t step_ = 0;
  Tensor last_state_;  ///< corrected
  Tensor last_estimate_;
  Tensor older_estimate_;
};

}  // namespace calotype::wan
