#include "core/nn/mismatch.h"

#include "core/nn/fusing.h"

namespace calotype {
namespace {

using fused::RowsOf;

struct FusedMismatch : torch::autograd::Function<FusedMismatch> {
  static Tensor forward(fused::AutogradContext* context, const Tensor& x, const Tensor& target,
                        const kernels::Mismatch& kernel) {
    Shape shape = {2};
    shape.insert(shape.end(), x.sizes().begin(), x.sizes().end() - 1);
    Tensor both = at::empty(shape, at::kFloat);
    auto* errors = both.mutable_data_ptr<float>();
    const RowsOf in(x);
    const RowsOf wanted(target);
    fused::Tasks(x).run([&](const kernels::Task& task) {
      kernel.forward(task, *in, *wanted, errors, errors + both.numel() / 2);
    });
    context->save_for_backward({x, target});
    fused::keep(context, kernel);
    return both;
  }

  static Tensors backward(fused::AutogradContext* context, const Tensors& above) {
    const auto kernel = fused::kept<kernels::Mismatch>(context);
    const Tensors saved = context->get_saved_variables();
    const Tensor both = above[0].contiguous();
    const auto* derrors = both.const_data_ptr<float>();
    const Tensor dx = fused::new_like(saved[0]);
    const RowsOf in(saved[0]);
    const RowsOf wanted(saved[1]);
    const RowsOf below(dx);
    fused::Tasks(dx).run([&](const kernels::Task& task) {
      kernel.backward(task, *in, *wanted, derrors, derrors + both.numel() / 2, *below);
    });
    return {dx, {}, {}};
  }
};

}  // namespace

Tensor error_and_direction(const Tensor& x, const Tensor& target, double smallest_norm) {
  const auto is_taken = [](const Tensor& tensor) {
    return fused::is_within_reach(tensor) && tensor.scalar_type() == at::kFloat;
  };
  if (is_taken(x) && is_taken(target) && x.sizes() == target.sizes() && !target.requires_grad())
    return FusedMismatch::apply(x, target, kernels::Mismatch{x.size(-1), static_cast<float>(smallest_norm)});
  return at::stack({(x - target).square().mean(-1), 1 - at::cosine_similarity(x, target, -1, smallest_norm)});
}

}  // namespace calotype
