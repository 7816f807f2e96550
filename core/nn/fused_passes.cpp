

#include "core/nn/fused.h"
#include "core/nn/fusing.h"

namespace calotype::fused {
namespace {

using kernels::Task;

/// In the dtype that LibTorch would give.
Tensor new_result(const Tensor& x, std::initializer_list<Tensor> others) {
  at::ScalarType dtype = x.scalar_type();
  for (const Tensor& other : others)
    dtype = other.defined() ? at::promote_types(dtype, other.scalar_type()) : dtype;
  return at::empty(x.sizes(), x.options().dtype(dtype));
}

struct FusedNorm : torch::autograd::Function<FusedNorm> {
  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& scale,
                        const std::optional<Tensor>& optional_shift, const kernels::Norm& kernel) {
    const Tensor shift = optional_shift.value_or(Tensor());
    Tensor y = new_result(x, {scale, shift});
    const RowsOf in(x);
    const RowsOf scales(scale);
    const RowsOf shifts(shift);
    const RowsOf out(y);
    Tasks(x, scale).run([&](const Task& task) { kernel.forward(task, *in, *scales, *shifts, *out); });
    context->save_for_backward({x, scale});
    context->saved_data["has_shift"] = shift.defined();
    keep(context, kernel);
    return y;
  }

  static Tensors backward(AutogradContext* context, const Tensors& dy) {
    const Tensors saved = context->get_saved_variables();
    const auto kernel = kept<kernels::Norm>(context);
    const Tasks tasks(saved[0], saved[1]);
    const Tensor dx = new_like(saved[0]);
    const Tensor dscale = tasks.partial_sums(context->needs_input_grad(1));
    const Tensor dshift =
        tasks.partial_sums(context->saved_data["has_shift"].toBool() && context->needs_input_grad(2));
    const RowsOf in(saved[0]);
    const RowsOf scales(saved[1]);
    const RowsOf above(dy[0]);
    const RowsOf below(dx);
    const RowsOf scale_sums(dscale);
    const RowsOf shift_sums(dshift);
    tasks.run([&](const Task& task) {
      kernel.backward(task, *in, *scales, *above, *below, *scale_sums, *shift_sums);
    });
    return {dx, Tasks::total(dscale, saved[1].sizes()), Tasks::total(dshift, saved[1].sizes()), {}};
  }
};

struct FusedResidual : torch::autograd::Function<FusedResidual> {
  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& gate, const Tensor& branch) {
    Tensor y = new_result(x, {gate, branch});
    const kernels::Residual kernel = {x.size(-1)};
    const RowsOf in(x);
    const RowsOf gates(gate);
    const RowsOf added(branch);
    const RowsOf out(y);
    Tasks(x, gate).run([&](const Task& task) { kernel.forward(task, *in, *gates, *added, *out); });
    context->save_for_backward({gate, gate.requires_grad() ? branch : Tensor()});
    context->saved_data["dtype"] = branch.scalar_type();
    return y;
  }

  static Tensors backward(AutogradContext* context, const Tensors& dy) {
    const Tensors saved = context->get_saved_variables();
    const kernels::Residual kernel = {dy[0].size(-1)};
    const Tasks tasks(dy[0], saved[0]);
    const Tensor dgate = tasks.partial_sums(saved[1].defined());
    const Tensor dbranch = at::empty(dy[0].sizes(), context->saved_data["dtype"].toScalarType());
    const RowsOf gates(saved[0]);
    const RowsOf added(saved[1]);
    const RowsOf above(dy[0]);
    const RowsOf gate_sums(dgate);
    const RowsOf below(dbranch);
    tasks.run([&](const Task& task) { kernel.backward(task, *gates, *added, *above, *gate_sums, *below); });
    return {dy[0], Tasks::total(dgate, saved[0].sizes()), dbranch};
  }
};

struct FusedActivation : torch::autograd::Function<FusedActivation> {
  /// The argument of the curve, and its factor if there is one.
  static std::pair<Tensor, Tensor> operands(const Tensor& x, Curve curve) {
    if (curve == Curve::Silu || curve == Curve::TanhGelu) return {x, {}};
    const Tensors halves = x.chunk(2, -1);
    return curve == Curve::SiluOfFirstHalf ? std::pair(halves[0], halves[1])
                                           : std::pair(halves[1], halves[0]);
  }

  static Tensor forward(AutogradContext* context, const Tensor& x, Curve curve) {
    const auto [argument, factor] = operands(x, curve);
    const kernels::Activation kernel = activation_kernel(argument.size(-1), curve);
    Tensor y = new_like(argument);
    const RowsOf in(argument);
    const RowsOf factors(factor);
    const RowsOf out(y);
    Tasks(y).run([&](const Task& task) { kernel.forward(task, *in, *factors, *out); });
    context->save_for_backward({x});
    keep(context, curve);
    return y;
  }

  static Tensors backward(AutogradContext* context, const Tensors& dy) {
    const Tensor x = context->get_saved_variables()[0];
    const auto curve = kept<Curve>(context);
    const Tensor dx = new_like(x);
    const auto [argument, factor] = operands(x, curve);
    const auto [dargument, dfactor] = operands(dx, curve);
    const kernels::Activation kernel = activation_kernel(argument.size(-1), curve);
    const RowsOf in(argument);
    const RowsOf factors(factor);
    const RowsOf above(dy[0]);
    const RowsOf below(dargument);
    const RowsOf below_factor(dfactor);
    Tasks(argument).run(
        [&](const Task& task) { kernel.backward(task, *in, *factors, *above, *below, *below_factor); });
    return {dx, {}};
  }
};

struct FusedRotation : torch::autograd::Function<FusedRotation> {
  static Tensor turned(const Tensor& x, const Tensor& turns, float direction) {
    const kernels::Rotation kernel = {x.size(-1), x.size(-2), x.size(-3)};
    Tensor y = new_like(x);
    const RowsOf in(x);
    const RowsOf pairs(turns);
    const RowsOf out(y);
    Tasks(x).run([&](const Task& task) { kernel.apply(task, *in, *pairs, direction, *out); });
    return y;
  }

  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& turns) {
    context->save_for_backward({turns});
    return turned(x, turns, 1);
  }

  static Tensors backward(AutogradContext* context, const Tensors& dy) {
    return {turned(dy[0], context->get_saved_variables()[0], -1), {}};
  }
};

struct FusedDepthwise : torch::autograd::Function<FusedDepthwise> {
  static kernels::Depthwise kernel_for(const Tensor& x) { return {x.size(3), x.size(1), x.size(2)}; }

  static Tensor convolved(const Tensor& x, const Tensor& weight, const Tensor& bias) {
    const kernels::Depthwise kernel = kernel_for(x);
    const Tensor taps = weight.flatten(1).t().to(at::kFloat).contiguous();
    Tensor y = new_like(x);
    const RowsOf in(x);
    const RowsOf biases(bias);
    const RowsOf out(y);
    Tasks(x).run(
        [&](const Task& task) { kernel.apply(task, *in, taps.const_data_ptr<float>(), *biases, *out); });
    return y;
  }

  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& weight, const Tensor& bias) {
    context->save_for_backward({weight.requires_grad() || bias.requires_grad() ? x : Tensor(), weight});
    return convolved(x, weight, bias);
  }

  static Tensors backward(AutogradContext* context, const Tensors& dy) {
    const Tensors saved = context->get_saved_variables();
    const Tensor dx = convolved(dy[0], saved[1].flip({2, 3}), {});
    if (!saved[0].defined()) return {dx, {}, {}};
    const kernels::Depthwise kernel = kernel_for(dx);
    const Tasks tasks(dx);
    const Tensor sums = tasks.partial_sums(true, 10);
    const RowsOf in(saved[0]);
    const RowsOf above(dy[0]);
    const RowsOf out(sums);
    tasks.run([&](const Task& task) { kernel.weight_gradients(task, *in, *above, *out); });
    const Tensor totals = Tasks::total(sums, {10, kernel.width});
    return {dx, totals.narrow(0, 0, 9).t().reshape(saved[1].sizes()), totals[9].clone()};
  }
};

}  // namespace

std::optional<Tensor> norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                           const NormOptions& options) {
  if (!can_read({x, scale, shift}) || !Tasks::can_share(x, scale) ||
      (shift.defined() && shift.sizes() != scale.sizes()))
    return std::nullopt;
  return FusedNorm::apply(x, scale, if_defined(shift), norm_kernel(x.size(-1), options));
}

std::optional<Tensor> residual(const Tensor& x, const Tensor& gate, const Tensor& branch) {
  if (!can_read({x, gate, branch}) || x.sizes() != branch.sizes() || !Tasks::can_share(x, gate))
    return std::nullopt;
  return FusedResidual::apply(x, gate, branch);
}

std::optional<Tensor> activation(const Tensor& x, Curve curve) {
  const bool is_halved = curve == Curve::SiluOfFirstHalf || curve == Curve::SiluOfSecondHalf;
  if (!can_read({x}) || (is_halved && x.size(-1) % (2 * kernels::kLanes) != 0)) return std::nullopt;
  return FusedActivation::apply(x, curve);
}

std::optional<Tensor> rotate(const Tensor& x, const Tensor& turns) {
  if (!can_read({x, turns}) || x.dim() < 3 || x.size(-3) != turns.size(0) || x.size(-1) != turns.size(1))
    return std::nullopt;
  return FusedRotation::apply(x, turns);
}

std::optional<Tensor> depthwise(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (!can_read({x, bias}) || weight.sizes() != at::IntArrayRef{x.size(3), 1, 3, 3}) return std::nullopt;
  return FusedDepthwise::apply(x, weight, bias);
}

}  // namespace calotype::fused
