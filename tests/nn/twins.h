#pragma once

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>

#include <functional>
#include <optional>

#include "core/nn/module.h"

// What the tests of fast paths share.
namespace calotype::test {

using Formula = std::function<Tensor(const Tensors&)>;

/// The result, and then the gradient of each input.
inline Tensors differentiated(const Formula& formula, Tensors inputs, at::ScalarType dtype) {
  for (Tensor& input : inputs) input = input.to(dtype).detach().requires_grad_();
  const Tensor y = formula(inputs);
  at::manual_seed(7);
  y.backward(at::randn(y.sizes()).to(at::kBFloat16).to(y.scalar_type()));
  Tensors all = {y.detach()};
  for (const Tensor& input : inputs) all.push_back(input.grad());
  return all;
}

inline Tensor taken(const std::optional<Tensor>& result) {
  if (!result) throw std::logic_error("the fast path refused");
  return *result;
}

/// What `work` gives on that many threads.
template <class Work>
auto with_threads(int count, Work work) {
  const auto restore =
      c10::make_scope_exit([before = at::get_num_threads()] { at::set_num_threads(before); });
  at::set_num_threads(count);
  return work();
}

}  // namespace calotype::test
