#pragma once

#include <string>

#include "core/nn/module.h"

namespace calotype::nit {

/// The path from data (t = 0) to noise (t = 1): x_t = alpha x_0 + sigma eps, and the velocity is its
/// derivative.
struct Interpolant {
  Tensor alpha;
  Tensor sigma;
  Tensor alpha_rate;
  Tensor sigma_rate;

  /// `path` is "linear" or "cosine". The coefficients have the shape of t.
  Interpolant(const std::string& path, const Tensor& t);

  /// The t at which sigma / alpha = exp(log_ratio).
  static Tensor time_at(const std::string& path, const Tensor& log_ratio);

  Tensor state(const Tensor& data, const Tensor& noise) const { return alpha * data + sigma * noise; }
  Tensor velocity(const Tensor& data, const Tensor& noise) const {
    return alpha_rate * data + sigma_rate * noise;
  }
  /// The two equations above, solved for x_0 and for eps.
  Tensor data_from(const Tensor& state, const Tensor& velocity) const;
  Tensor noise_from(const Tensor& state, const Tensor& velocity) const;
};

}  // namespace calotype::nit
