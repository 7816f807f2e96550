#include "core/nn/block_runner.h"

#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>

namespace calotype {
namespace {

using torch::autograd::AutogradContext;

/// One run of a block, as a graph of its own.
struct BlockVisit : torch::CustomClassHolder {
  BlockVisit(BlockRunner::Function block, BlockKeeper* block_keeper, bool is_recomputed)
      : function(std::move(block)), keeper(block_keeper), recompute(is_recomputed) {}

  void trace(const Tensors& outer_inputs) {
    for (const Tensor& input : outer_inputs)
      inputs.push_back(input.detach().requires_grad_(input.requires_grad()));
    const at::AutoGradMode with_gradients(true);
    outputs = function(inputs);
  }

  /// Adds to the parameters' gradients, returns those of the inputs, and drops the graph.
  Tensors propagate(const Tensors& output_gradients) {
    Tensors roots;
    Tensors root_gradients;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!outputs[i].requires_grad() || !output_gradients[i].defined()) continue;
      roots.push_back(outputs[i]);
      root_gradients.push_back(output_gradients[i]);
    }
    if (!roots.empty()) torch::autograd::backward(roots, root_gradients);
    outputs.clear();
    Tensors gradients = std::exchange(inputs, {});
    for (Tensor& tensor : gradients) tensor = Tensor(tensor.grad());
    return gradients;
  }

  BlockRunner::Function function;
  BlockKeeper* keeper;
  bool recompute;
  Tensors inputs;
  Tensors outputs;
};

/// Makes a block one node of the outer graph, so that its backward pass has a beginning and an end. With
/// recomputation only the inputs are kept, and the block runs again when its gradient is wanted.
struct BlockNode : torch::autograd::Function<BlockNode> {
  /// `anchor` requires a gradient, so that the block is revisited even when no input does.
  static Tensors forward(AutogradContext* context, const c10::intrusive_ptr<BlockVisit>& visit,
                         const Tensor& /*anchor*/, at::TensorList inputs) {
    context->set_materialize_grads(false);
    context->save_for_backward(inputs.vec());
    context->saved_data["visit"] = c10::IValue::make_capsule(visit);
    if (visit->recompute) return visit->function(inputs.vec());
    visit->trace(inputs.vec());
    Tensors outputs = visit->outputs;
    for (Tensor& output : outputs) output = output.detach();
    return outputs;
  }

  static Tensors backward(AutogradContext* context, const Tensors& output_gradients) {
    const auto visit =
        c10::static_intrusive_pointer_cast<BlockVisit>(context->saved_data["visit"].toCapsule());
    if (visit->keeper != nullptr) visit->keeper->before_backward();
    if (visit->outputs.empty()) visit->trace(context->get_saved_variables());
    Tensors gradients = visit->propagate(output_gradients);
    if (visit->keeper != nullptr) visit->keeper->after_backward();
    gradients.insert(gradients.begin(), 2, Tensor());  // none for the visit and the anchor
    return gradients;
  }
};

}  // namespace

Tensors BlockRunner::run(const Module& block, const Tensors& inputs, const Function& function) {
  BlockKeeper* keeper = block.keeper();
  if (keeper != nullptr) keeper->before_forward();
  Tensors outputs = at::GradMode::is_enabled() && (recompute_ || keeper != nullptr)
                        ? BlockNode::apply(c10::make_intrusive<BlockVisit>(function, keeper, recompute_),
                                           at::empty({0}).requires_grad_(), at::TensorList(inputs))
                        : function(inputs);
  if (keeper != nullptr) keeper->after_forward();
  if (const auto tap = taps_.find(&block); tap != taps_.end()) tap->second = outputs;
  return outputs;
}

}  // namespace calotype
