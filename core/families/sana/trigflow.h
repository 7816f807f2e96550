#pragma once

#include "core/families/sana/transformer.h"

// A flow-matching network seen as a TrigFlow one (Chen et al., arXiv 2503.09641). At an angle t, data x0 and
// noise e mix as x_t = cos t x0 + sin t sd e, and sd F(x_t / sd, t) estimates dx_t / dt. Angles are [B], in
// fp32.
namespace calotype::sana {

/// sd: latents are scaled by it, and so is the noise.
inline constexpr double kDataDeviation = 0.5;
/// As published: just above a right angle.
inline constexpr double kLargestAngle = 1.5708;

/// A network's Condition, but with an angle for its time.
using AngleCondition = Condition;

/// [B] -> [B, 1, 1, 1]
Tensor per_picture(const Tensor& values);

/// `noise` is standard normal.
Tensor mix_at(const Tensor& angles, const Tensor& clean, const Tensor& noise);
/// The estimate of x0 that F gives.
Tensor clean_estimate(const Tensor& angles, const Tensor& x_t, const Tensor& f);
/// The flow's noise level at which the ratio of noise to data is the same.
Tensor noise_level_at(const Tensor& angles);

/// F at x = x_t / sd.
Tensor trigflow(const Transformer& network, const Tensor& x, const AngleCondition& condition, Pass& pass);
/// The exact derivative of F along (x_direction, angle_direction), by forward mode. It has no gradient.
Tensor trigflow_tangent(const Transformer& network, const Tensor& x, const AngleCondition& condition,
                        const Tensor& x_direction, const Tensor& angle_direction, Pass& pass);
/// The outputs of some blocks on the way to F.
Tensors trigflow_features(const Transformer& network, const Tensor& x, const AngleCondition& condition,
                          const std::vector<int64_t>& blocks, Pass& pass);

}  // namespace calotype::sana
