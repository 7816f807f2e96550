#pragma once

#include <torch/csrc/autograd/custom_function.h>
#include <torch/csrc/autograd/functions/utils.h>

#include <functional>

#include "core/kernels/product.h"
#include "core/nn/fused.h"

// What the functions of fused.h share: handing tensors to the kernels, and the kernels' tasks to threads.
namespace calotype::fused {

using torch::autograd::AutogradContext;
using torch::autograd::compute_requires_grad;  // before apply(), since a forward pass has gradients off

/// Whether this CPU can run the kernels.
bool has_instructions();
/// Whether it is on such a CPU, and has values but no forward-mode tangent.
bool is_within_reach(const Tensor& tensor);
/// Whether the kernels can read them: within reach, in fp32 or bf16, with whole lanes along the last axis.
/// Undefined ones pass.
bool can_read(std::initializer_list<Tensor> tensors);

/// A tensor's rows, or those of a copy if it is too scattered.
class RowsOf {
 public:
  explicit RowsOf(Tensor tensor);
  const kernels::Rows& operator*() const { return rows_; }

 private:
  Tensor tensor_;
  kernels::Rows rows_;
};

/// The first values of a tensor.
kernels::Row start_of(const Tensor& tensor);
/// Of an fp32 matrix.
kernels::Strided factor_of(const Tensor& matrix);

/// Memory for a thread's tasks, one at a time. A small one stays with the thread, and so in its cache.
class ThreadScratch {
 public:
  explicit ThreadScratch(int64_t count);
  float* values() const { return values_; }

 private:
  c10::DataPtr large_;
  float* values_;
};

/// Cuts a tensor's rows into tasks. The cuts do not depend on the number of threads, so neither do sums over
/// rows.
class Tasks {
 public:
  /// `shared`, if defined, has a row for each run of consecutive rows of x.
  explicit Tasks(const Tensor& x, const Tensor& shared = {});
  /// Whether that is how `shared` broadcasts against x.
  static bool can_share(const Tensor& x, const Tensor& shared);

  void run(const std::function<void(const kernels::Task&)>& work) const;
  /// A row for each task to fill; undefined unless it is `wanted`.
  Tensor partial_sums(bool wanted, int64_t widths = 1) const;
  /// Their total for each group, in that shape.
  static Tensor total(const Tensor& partial_sums, at::IntArrayRef shape);

 private:
  int64_t width_;
  int64_t groups_;
  int64_t group_rows_;
  int64_t task_rows_;
  int64_t group_tasks_;
};

/// Dense, whatever the strides of x.
Tensor new_like(const Tensor& x);

kernels::Norm norm_kernel(int64_t width, const NormOptions& options);
kernels::Activation activation_kernel(int64_t width, Curve curve);

/// A kernel's settings, kept for the backward pass.
template <class Kernel>
struct Kept : torch::CustomClassHolder {
  explicit Kept(const Kernel& settings) : kernel(settings) {}
  Kernel kernel;
};

template <class Kernel>
void keep(AutogradContext* context, const Kernel& kernel) {
  context->saved_data["kernel"] = c10::IValue::make_capsule(c10::make_intrusive<Kept<Kernel>>(kernel));
}

template <class Kernel>
Kernel kept(AutogradContext* context) {
  return c10::static_intrusive_pointer_cast<Kept<Kernel>>(context->saved_data["kernel"].toCapsule())->kernel;
}

}  // namespace calotype::fused
