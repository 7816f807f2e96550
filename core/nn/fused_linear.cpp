#include "core/nn/fused.h"
#include "core/nn/fusing.h"
#include "core/nn/products.h"

namespace calotype::fused {
namespace {

/// strength left right, for a result as narrow as an update's rank.
Tensor narrow_product(const Tensor& left, const Tensor& right, double strength) {
  Products products(has_idle_adders());
  Tensor result = products.add(left, right);
  products.run();
  return strength == 1 ? result : result.mul_(strength);
}

Tensor as_matrix(const Tensor& x) {
  return x.reshape({-1, x.size(-1)});
}

/// With the leading axes of x. Not a view to autograd, which would forbid changing it in place.
Tensor shaped_like(const Tensor& matrix, const Tensor& x) {
  at::DimVector shape(x.sizes());
  shape.back() = matrix.size(1);
  return at::_unsafe_view(matrix, shape);
}

// With h = strength x down^T: y = x weight^T + h up^T + bias.
struct FusedLinear : torch::autograd::Function<FusedLinear> {
  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias, const std::optional<Tensor>& down,
                        const std::optional<Tensor>& up, double strength) {
    const Tensor rows = as_matrix(x);
    const Tensor h = down ? narrow_product(rows, down->t(), strength) : Tensor();
    Products products(has_idle_adders());
    const Tensor y = products.add_layer(rows, weight, bias.value_or(Tensor()));
    if (up) products.add_term(h, up->t());
    products.run();
    const bool needs_x = weight.requires_grad() || (down && down->requires_grad());
    context->save_for_backward(
        {needs_x ? rows.detach() : Tensor(), weight, down.value_or(Tensor()), up.value_or(Tensor()), h});
    context->saved_data["has_bias"] = bias.has_value();
    context->saved_data["strength"] = strength;
    return shaped_like(y, x);
  }

  static Tensors backward(AutogradContext* context, const Tensors& above) {
    const Tensors saved = context->get_saved_variables();
    const auto [x, weight, down, up, h] = std::tie(saved[0], saved[1], saved[2], saved[3], saved[4]);
    // Autograd numbers only the inputs that were given.
    const bool has_bias = context->saved_data["has_bias"].toBool();
    const size_t first_of_update = has_bias ? 3 : 2;
    const Tensor dy = as_matrix(above[0]);
    const Tensor dh =
        up.defined() ? narrow_product(dy, up, context->saved_data["strength"].toDouble()) : Tensor();
    Tensors gradients(6);
    Products products(has_idle_adders());
    if (context->needs_input_grad(0)) {
      gradients[0] = shaped_like(products.add(dy, weight), above[0]);
      if (down.defined()) products.add_term(dh, down);
    }
    if (context->needs_input_grad(1)) gradients[1] = products.add(dy.t(), x);
    if (has_bias && context->needs_input_grad(2)) gradients[2] = products.add_column_sums(dy);
    // At a low rank, a wide factor on the left is read without a copy.
    if (down.defined() && context->needs_input_grad(first_of_update))
      gradients[3] = products.add(x.t(), dh).t();
    if (up.defined() && context->needs_input_grad(first_of_update + 1))
      gradients[4] = products.add(dy.t(), h);
    products.run();
    return gradients;
  }
};

}  // namespace

std::optional<Tensor> linear(const Tensor& x, const Tensor& weight, const Tensor& bias,
                             const LowRank& update) {
  for (const Tensor* tensor : {&x, &weight, &bias, &update.down, &update.up}) {
    if (tensor->defined() && (!is_within_reach(*tensor) || tensor->scalar_type() != at::kFloat))
      return std::nullopt;
  }
  const int64_t outputs = weight.size(0);
  const auto has_shape = [](const Tensor& tensor, at::IntArrayRef shape) { return tensor.sizes() == shape; };
  if (!has_shape(weight, {outputs, x.size(-1)}) ||
      (bias.defined() && (!has_shape(bias, {outputs}) || !bias.is_contiguous())))
    return std::nullopt;
  if (update.down.defined() && (!has_shape(update.down, {update.down.size(0), x.size(-1)}) ||
                                !has_shape(update.up, {outputs, update.down.size(0)})))
    return std::nullopt;
  return FusedLinear::apply(x, weight, if_defined(bias), if_defined(update.down), if_defined(update.up),
                            update.strength);
}

}  // namespace calotype::fused
