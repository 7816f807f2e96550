#include "core/nn/block_runner.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

namespace calotype {
namespace {

using torch::autograd::AutogradContext;

struct HeldFunction : torch::CustomClassHolder {
  explicit HeldFunction(BlockRunner::Function held) : function(std::move(held)) {}
  BlockRunner::Function function;
};

/// Keeps only a block's inputs, and runs the block again when its gradient is wanted. The inner backward pass
/// adds to the parameters' gradients directly.
struct Recomputation : torch::autograd::Function<Recomputation> {
  /// `anchor` requires a gradient, so that the block is revisited even when no input does.
  static Tensors forward(AutogradContext* context, const BlockRunner::Function& function,
                         const Tensor& /*anchor*/, at::TensorList inputs) {
    context->set_materialize_grads(false);
    context->save_for_backward(inputs.vec());
    context->saved_data["function"] = c10::IValue::make_capsule(c10::make_intrusive<HeldFunction>(function));
    return function(inputs.vec());
  }

  static Tensors backward(AutogradContext* context, const Tensors& output_gradients) {
    const auto held =
        c10::static_intrusive_pointer_cast<HeldFunction>(context->saved_data["function"].toCapsule());
    Tensors inputs = context->get_saved_variables();
    for (Tensor& input : inputs) input = input.detach().requires_grad_(input.requires_grad());

    const at::AutoGradMode with_gradients(true);
    const Tensors outputs = held->function(inputs);
    Tensors roots;
    Tensors root_gradients;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!outputs[i].requires_grad() || !output_gradients[i].defined()) continue;
      roots.push_back(outputs[i]);
      root_gradients.push_back(output_gradients[i]);
    }
    if (!roots.empty()) torch::autograd::backward(roots, root_gradients);

    Tensors gradients(2);  // none for the function and the anchor
    for (const Tensor& input : inputs) gradients.push_back(input.grad());
    return gradients;
  }
};

}  // namespace

Tensors BlockRunner::run(const Module& block, const Tensors& inputs, const Function& function) {
  Tensors outputs =
      recompute_ && at::GradMode::is_enabled()
          ? Recomputation::apply(function, at::empty({0}).requires_grad_(), at::TensorList(inputs))
          : function(inputs);
  if (const auto tap = taps_.find(&block); tap != taps_.end()) tap->second = outputs;
  return outputs;
}

}  // namespace calotype
