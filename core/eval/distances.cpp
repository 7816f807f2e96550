#include "core/eval/distances.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace calotype {
namespace {

/// So that a block of pairs, [rows, others], stays near 128 MB.
int64_t rows_at_once(int64_t others) {
  return std::max<int64_t>(1, (int64_t{1} << 24) / others);
}

/// R [min(n, d), d] such that the covariance is R^T R.
Tensor covariance_root(const Tensor& x) {
  return std::get<1>(at::linalg_qr(x - x.mean(0), "r")) / std::sqrt(x.size(0) - 1);
}

Tensor cubic_kernel(const Tensor& products, int64_t width) {
  return (products / width + 1).pow(3);
}

double kernel_sum(const Tensor& x, const Tensor& y) {
  double sum = 0;
  for (const Tensor& rows : x.split(rows_at_once(y.size(0)))) {
    sum += cubic_kernel(rows.mm(y.t()), x.size(1)).sum().item<double>();
  }
  return sum;
}

/// Over pairs of different rows.
double kernel_mean_within(const Tensor& x) {
  const auto diagonal = cubic_kernel(x.square().sum(1), x.size(1)).sum().item<double>();
  return (kernel_sum(x, x) - diagonal) / static_cast<double>(x.size(0) * (x.size(0) - 1));
}

Tensor unit_rows(const Tensor& x) {
  const Tensor wide = x.to(at::kDouble);
  return wide / wide.norm(2, 1, /*keepdim=*/true).clamp_min(1e-12);
}

}  // namespace

double frechet_distance(const Tensor& a, const Tensor& b) {
  const Tensor x = a.to(at::kDouble);
  const Tensor y = b.to(at::kDouble);
  // tr (S_a S_b)^(1/2) is the sum of the singular values of R_a R_b^T, which is stable even when S is
  // singular.
  const Tensor root_x = covariance_root(x);
  const Tensor root_y = covariance_root(y);
  const Tensor spread =
      root_x.square().sum() + root_y.square().sum() - 2 * at::linalg_svdvals(root_x.mm(root_y.t())).sum();
  return ((x.mean(0) - y.mean(0)).square().sum() + spread).clamp_min(0).item<double>();
}

double kernel_distance(const Tensor& a, const Tensor& b) {
  const Tensor x = a.to(at::kDouble);
  const Tensor y = b.to(at::kDouble);
  const double between = kernel_sum(x, y) / static_cast<double>(x.size(0) * y.size(0));
  return kernel_mean_within(x) + kernel_mean_within(y) - 2 * between;
}

Neighbours nearest_by_cosine(const Tensor& queries, const Tensor& pool, const Tensor& barred) {
  const Tensor candidates = unit_rows(pool).t();
  const int64_t step = rows_at_once(pool.size(0));
  Tensors rows;
  Tensors distances;
  for (int64_t first = 0; first < queries.size(0); first += step) {
    const Tensor gaps = 1 - unit_rows(queries.slice(0, first, first + step)).mm(candidates);
    if (barred.defined()) {
      gaps.scatter_(1, barred.slice(0, first, first + step).unsqueeze(1),
                    std::numeric_limits<double>::infinity());
    }
    const auto [least, row] = gaps.min(1);
    rows.push_back(row);
    distances.push_back(least.clamp_min(0));
  }
  return {at::cat(rows), at::cat(distances)};
}

}  // namespace calotype
