#include "core/families/sana/trigflow.h"

#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/autograd.h>

namespace calotype::sana {
namespace {

/// The point of the flow that corresponds to a TrigFlow state.
struct FlowPoint {
  FlowPoint(const Tensor& x, const AngleCondition& at_angle)
      : condition{noise_level_at(at_angle.time), at_angle.text, at_angle.guidance},
        level(per_picture(condition.time)),
        radius((level.square() + (1 - level).square()).sqrt()),
        latents(radius * x) {}

  Condition condition;
  Tensor level;
  Tensor radius;
  Tensor latents;
};

}  // namespace

Tensor per_picture(const Tensor& values) {
  return values.reshape({-1, 1, 1, 1});
}

Tensor mix_at(const Tensor& angles, const Tensor& clean, const Tensor& noise) {
  return per_picture(angles.cos()) * clean + per_picture(angles.sin()) * (kDataDeviation * noise);
}

Tensor clean_estimate(const Tensor& angles, const Tensor& x_t, const Tensor& f) {
  return per_picture(angles.cos()) * x_t - per_picture(angles.sin()) * (kDataDeviation * f);
}

Tensor noise_level_at(const Tensor& angles) {
  return angles.sin() / (angles.sin() + angles.cos());
}

Tensor trigflow(const Transformer& network, const Tensor& x, const AngleCondition& condition, Pass& pass) {
  const FlowPoint point(x, condition);
  return (1 - 2 * point.level) * x + point.radius * network.forward(point.latents, point.condition, pass);
}

Tensor trigflow_tangent(const Transformer& network, const Tensor& x, const AngleCondition& condition,
                        const Tensor& x_direction, const Tensor& angle_direction, Pass& pass) {
  namespace forward_ad = torch::autograd::forward_ad;
  const at::NoGradGuard no_gradients;  // so the block runner also takes its plain path
  const uint64_t level = forward_ad::enter_dual_level();
  const auto leave = c10::make_scope_exit([&] { forward_ad::exit_dual_level(level); });
  const auto dual = [&](const Tensor& value, const Tensor& direction) {
    return at::_make_dual(value, direction.to(value.scalar_type()), static_cast<int64_t>(level));
  };
  const Tensor f =
      trigflow(network, dual(x, x_direction),
               {dual(condition.time, angle_direction), condition.text, condition.guidance}, pass);
  Tensor tangent = std::get<1>(at::_unpack_dual(f, static_cast<int64_t>(level)));
  TORCH_CHECK(tangent.defined(), "the network dropped its tangent");
  return tangent;
}

Tensors trigflow_features(const Transformer& network, const Tensor& x, const AngleCondition& condition,
                          const std::vector<int64_t>& blocks, Pass& pass) {
  const FlowPoint point(x, condition);
  return network.features(point.latents, point.condition, blocks, pass);
}

}  // namespace calotype::sana
