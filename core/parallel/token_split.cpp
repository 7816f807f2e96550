#include "core/parallel/token_split.h"

#include <torch/csrc/autograd/custom_function.h>

namespace calotype {
namespace {

struct HeldGroup : torch::CustomClassHolder {
  explicit HeldGroup(Group ranks) : group(std::move(ranks)) {}
  Group group;
};

struct GatherNode : torch::autograd::Function<GatherNode> {
  static Tensor forward(torch::autograd::AutogradContext* context, const c10::intrusive_ptr<HeldGroup>& held,
                        const Tensor& own) {
    context->saved_data["group"] = c10::IValue::make_capsule(held);
    Shape shape = own.sizes().vec();
    shape.insert(shape.begin(), held->group.size());
    Tensor all = own.new_empty(shape);
    held->group.gather(all.view(-1), own.contiguous().view(-1))();
    return all;
  }

  static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& gradients) {
    const auto held = c10::static_intrusive_pointer_cast<HeldGroup>(context->saved_data["group"].toCapsule());
    const Tensor own = gradients[0].new_empty(gradients[0].sizes().slice(1));
    held->group.sum_pieces(own.view(-1), gradients[0].contiguous().view(-1))();
    return {Tensor(), own};
  }
};

}  // namespace

TokenSplit split_over(const Group& group) {
  return {group.piece().index, group.size(),
          [held = c10::make_intrusive<HeldGroup>(group)](const Tensor& own) {
            return GatherNode::apply(held, own);
          }};
}

}  // namespace calotype
