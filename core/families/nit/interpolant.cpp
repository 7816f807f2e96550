#include "core/families/nit/interpolant.h"

#include <numbers>

namespace calotype::nit {
namespace {

constexpr double kQuarterTurn = std::numbers::pi / 2;

}  // namespace

Interpolant::Interpolant(const std::string& path, const Tensor& t) {
  const bool is_linear = path == "linear";
  alpha = is_linear ? 1 - t : (t * kQuarterTurn).cos();
  sigma = is_linear ? t : (t * kQuarterTurn).sin();
  alpha_rate = is_linear ? at::full_like(t, -1) : -kQuarterTurn * sigma;
  sigma_rate = is_linear ? at::ones_like(t) : kQuarterTurn * alpha;
}

Tensor Interpolant::time_at(const std::string& path, const Tensor& log_ratio) {
  return path == "linear" ? log_ratio.sigmoid() : log_ratio.exp().atan() / kQuarterTurn;
}

Tensor Interpolant::data_from(const Tensor& state, const Tensor& velocity) const {
  return (sigma_rate * state - sigma * velocity) / (alpha * sigma_rate - sigma * alpha_rate);
}

Tensor Interpolant::noise_from(const Tensor& state, const Tensor& velocity) const {
  return (alpha * velocity - alpha_rate * state) / (alpha * sigma_rate - sigma * alpha_rate);
}

}  // namespace calotype::nit
