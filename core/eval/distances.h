#pragma once

#include "core/nn/module.h"

// Distances between sets of feature vectors, [n, d] and [m, d] with n and m at least 2. All work in fp64.
namespace calotype {

/// |mean_a - mean_b|^2 + tr(S_a + S_b - 2 (S_a S_b)^(1/2)), with unbiased covariances S (Heusel et al., arXiv
/// 1706.08500). It is biased upward, the more so for few vectors.
double frechet_distance(const Tensor& a, const Tensor& b);

/// The unbiased estimate of the squared maximum mean discrepancy under the kernel (x . y / d + 1)^3, over all
/// pairs (Binkowski et al., arXiv 1801.01401). It may be slightly negative.
double kernel_distance(const Tensor& a, const Tensor& b);

struct Neighbours {
  Tensor rows;       ///< [n], int64
  Tensor distances;  ///< [n], fp64
};

/// For each query, the row of `pool` with the least cosine distance, 1 - cos. `barred`, if defined, is [n]: a
/// row that each query may not choose.
Neighbours nearest_by_cosine(const Tensor& queries, const Tensor& pool, const Tensor& barred = {});

}  // namespace calotype
